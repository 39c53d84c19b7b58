"""Two commands, a folder of recipes, and tasks whose commands are modules of this package."""

from pathlib import Path

from crossrig import Command, hookimpl
from crossrig_tasks.program import bare_program, program


@hookimpl
def crossrig_commands():
    return [
        Command("acme-flash", "flash the board", "acme.flash", ("--acme-port",)),
        Command(name="acme-inventory", help="list what the plugins offer", module="acme.inventory"),
    ]


@hookimpl
def crossrig_environments():
    return [Path(__file__).with_name("recipes")]


@hookimpl
def crossrig_tasks(context):
    if "acme-board" in context.targets:
        bare = bare_program(context, "acme.programs.shout", "bare", "two words")
        yield bare.task("//acme:bare", "build/acme/bare", outputs=("shout.json",), manual=True)
        housed = program(context, "acme.programs.shout", "housed")
        yield housed.task(
            label="//acme:housed",
            folder="build/acme/housed",
            deps=["//acme:bare"],
            tools=["sh"],
            image="acme",
            outputs=("shout.json",),
            manual=True,
        )
