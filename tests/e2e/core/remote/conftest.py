import itertools
import shutil

import pytest

from crossrig.testing import Rig


@pytest.fixture
def elsewhere(rig, tmp_path_factory):
    """Make another checkout of the rig's sources, with an empty cache."""
    rig.variables = {name: value for name, value in rig.variables.items() if not name.startswith("AWS_")}
    rig.variables |= {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
    made, numbers = [], itertools.count()

    def make():
        made.append(other := Rig(tmp_path_factory.mktemp(f"other{next(numbers)}")))
        shutil.copytree(rig.root, other.root, ignore=shutil.ignore_patterns("out", ".crossrig"), dirs_exist_ok=True)
        other.variables = rig.variables | {"CROSSRIG_CACHE_DIR": str(other.cache)}
        return other

    yield make
    for other in made:
        other.close()


@pytest.fixture
def tree():
    """All that is in a folder: each file's content and exec bit, each link's target, and each folder."""

    def state(path):
        if path.is_symlink():
            return str(path.readlink())
        return (path.read_bytes(), bool(path.stat().st_mode & 0o100)) if path.is_file() else None

    return lambda folder: {str(path.relative_to(folder)): state(path) for path in folder.rglob("*")}


@pytest.fixture
def chain(rig):
    """Two tasks, the first of which has outputs of every kind."""
    rig.write(
        {
            "a/source": "é\n",
            "a/tasks.yaml": """
                tasks:
                  make:
                    run: |
                      mkdir -p out/empty && cp source 'out/a é' && chmod +x 'out/a é' && ln -s 'a é' out/link
                      : > out/nothing && seq 1500000 > out/large && echo made
                    outputs: [out]
            """,
            "b/tasks.yaml": """
                tasks:
                  use: {run: "cat ../a/out/link ../a/out/large | cksum > out", outputs: [out], deps: ["//a:make"]}
            """,
        }
    )
    return {"//a:make", "//b:use"}
