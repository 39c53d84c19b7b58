"""A listener, which passes over any event that it does not know."""

from acme.diary import members, note
from crossrig import hookimpl
from crossrig.running.events import Finished, Notice, Printed, Quiet, RunFinished, RunStarted, Started, Stopped, Table

OUTCOME = """
    label kind target environment status selected reason cause exit_code seconds key device forwarded log flaky report
    metrics succeeded
"""


@hookimpl
def crossrig_event(event):
    match event:
        case RunStarted(labels, chosen):
            note("event", type="RunStarted", labels=list(labels), chosen=sorted(chosen))
        case Started(name, detail):
            note("event", type="Started", name=name, detail=detail)
        case Printed(name, data):
            note("event", type="Printed", name=name, text=data.decode())
        case Stopped(name, seconds, succeeded):
            note("event", type="Stopped", name=name, seconds=seconds, succeeded=succeeded)
        case Finished(outcome):
            tests = outcome.tests and members(outcome.tests, "passed failed skipped")
            note("event", type="Finished", tests=tests, **members(outcome, OUTCOME))
        case Notice(level, text):
            note("event", type="Notice", level=level, text=text)
        case Quiet(on):
            note("event", type="Quiet", on=on)
        case Table(title, header, rows, notes, figures):
            note("event", type="Table", title=title, header=header, rows=rows, notes=notes, figures=figures)
        case RunFinished(outcomes, environments, seconds, interrupted):
            statuses = {outcome.label: outcome.status for outcome in outcomes}
            kinds = [environment.kind for environment in environments]
            note("event", type="RunFinished", statuses=statuses, kinds=kinds, seconds=seconds, interrupted=interrupted)
