import pytest

from crossrig.api import Workspace, load_plugins


@pytest.mark.parametrize(
    ("pattern", "folder", "counts"),
    [
        ("s", "s/empty", True),
        ("s/**", "s/deep/empty", True),
        ("s/*.c", "s/empty", False),
        ("s, '!s/empty'", "s/empty", False),
        ("s", "s/generated", False),
    ],
)
def test_an_empty_folder_that_a_pattern_covers_is_an_input_unless_outputs_go_there(rig, pattern, folder, counts):
    def digest():
        workspace = Workspace(rig.root, load_plugins())
        return workspace.inputs.find(workspace.plan.tasks["//:t"]).digest

    rig.write({"tasks.yaml": f"tasks: {{t: {{run: x, inputs: [{pattern}], outputs: [s/generated/a.h]}}}}", "s/a.c": ""})
    before = digest()
    (rig.root / folder).mkdir(parents=True)
    assert (digest() != before) == counts
