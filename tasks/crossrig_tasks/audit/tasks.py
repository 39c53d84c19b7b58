"""A task whose command is recorded."""

from crossrig.api import Task
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import extend_task


def recording_reads(task: Task, report: str) -> Task:
    return extend_task(task, bare_program(None, "crossrig_tasks.audit.programs.run", report, *task.argv))
