import itertools
import os

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from crossrig.graph.workspace import Workspace
from crossrig.plugins.loading import load_plugins
from crossrig.testing import Rig

FOLDERS = ["/".join(parts) for depth in range(3) for parts in itertools.product(["a", "b"], repeat=depth)]
FILES = [os.path.join(folder, name) for folder in FOLDERS for name in ("x.c", ".h", "#k ")]
names = st.sampled_from(["a", "b", "*", "**", "*.c", "?", "[^a]", ".h", "\\#k\\ ", "#k", "x.c  "])
rules = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "!"]),
    st.sampled_from(["", "/"]),
    st.lists(names, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "/"]),
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("ignore"))
    rig.write({"tasks.yaml": "tasks: {t: {run: x}}", **dict.fromkeys(FILES, "")})
    rig.git("init", "-q")
    return rig, load_plugins()


@given(top=st.lists(rules, max_size=4), nested=st.lists(rules, max_size=2))
@example(top=["*", "!*/", "!*.c"], nested=[])
@example(top=["a/**", "!a/x.c"], nested=[])
def test_default_inputs_are_the_files_that_git_does_not_ignore(repository, top, nested):
    rig, plugins = repository
    (rig.root / ".gitignore").write_text("\n".join(top))
    (rig.root / "a/.gitignore").write_text("\r\n".join(nested))
    workspace = Workspace(rig.root, plugins)
    found = workspace.inputs.find(workspace.plan.tasks["//:t"]).files
    by_git = rig.git("ls-files", "-z", "--others", "--exclude-per-directory=.gitignore").split("\0")
    assert set(FILES).intersection(found) == set(FILES).intersection(by_git)
