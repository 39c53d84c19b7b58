"""A plugin's program, in an image that has Python and nothing of crossrig's."""

import json

import pytest

PLUGIN = """
    from crossrig.api import hookimpl
    from crossrig_tasks.api import bare_program

    @hookimpl
    def crossrig_tasks(context):
        yield bare_program(context, "visitor.visit").task("//:visit", "", image="{image}", outputs=("seen.json",))
"""
PROGRAM = """
    import importlib.util, json, os
    from pathlib import Path
    {imports}

    with connect() as device:
        folder = device.place("visit", {{"hello.py": Path(__file__)}})
        status = device.run(["sh", "-c", "ls > listing; exit 3"], folder)
        device.fetch(f"{{folder}}/listing", listing := Path(os.environ["TMPDIR"], "listing"))
    seen = [status, listing.read_text().split(), os.environ["FROM_IMAGE"], bool(importlib.util.find_spec("crossrig"))]
    Path("seen.json").write_text(json.dumps(seen))
"""


@pytest.mark.parametrize(
    "imports",
    [
        "from crossrig_tasks.program_api import connect_to_device as connect",
        "from crossrig_tasks.reach.forms import task_link as connect",
        "from crossrig_tasks.reach.forms import task_link as connect; import crossrig_tasks.programs.commands",
    ],
)
def test_a_program_reaches_its_device_by_the_new_import_path_and_the_old(rig, engine, install, python_image, imports):
    install("[crossrig]\nvisitor = visitor\n", visitor__visit=PROGRAM.format(imports=imports))
    rig.write({f"{rig.outside}/site/visitor/__init__.py": PLUGIN.format(image=python_image)})
    rig("run", "//:visit", "--executor", "docker")
    assert json.loads(rig.read("seen.json")) == [3, ["hello.py", "listing"], "yes", False]
