import glob as stdlib_glob
import itertools
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossrig.files.globs import covered, escape_glob, is_within, parse_glob, parse_globs
from crossrig.files.index import FileIndex

FOLDERS = ["/".join(parts) for depth in range(3) for parts in itertools.product(["a", "b", ".h"], repeat=depth)]
FILES = [os.path.join(folder, name) for folder in FOLDERS for name in ("x.c", "y.h", ".z")]
patterns = st.lists(st.sampled_from(["a", "b", "*", "**", "?", "*.c", "[ab]", "x.c", ".*"]), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("tree")
    for file in FILES:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()
    return root


@given(parts=patterns)
def test_matching_and_searching_agree_with_the_standard_library(tree, parts):
    text = "/".join(parts)
    matches = stdlib_glob.glob(text, root_dir=tree, recursive=True, include_hidden=True)
    # It gives `x.c/` for `x.c/**`, though no such folder exists.
    matches = [match.rstrip("/") for match in matches if (tree / match).is_dir() or not match.endswith("/")]
    expected = {file for file in FILES if any(is_within(file, match) for match in matches)}
    glob = parse_glob("", text)
    assert {file for file in FILES if glob.covers(file)} == expected
    if glob.rest:
        index = FileIndex(tree, tree / "absent")
        found = [path for path, _ in glob.search(lambda folder: index.listing(folder)[:2])]
        assert {file for file in FILES if any(is_within(file, path) for path in found)} == expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("out", "out/a", True),
        ("out", "out2", False),
        ("*.o", "a.o", True),
        ("*.o", "*.a", False),
        ("**/*.o", "sub/a.o", True),
        ("out/*", "out/sub/*.o", True),
        ("lib*.so", "*math.so", True),
    ],
)
def test_overlap(one, other, expected):
    one, other = parse_glob("p", one), parse_glob("p", other)
    assert (one.overlaps(other), other.overlaps(one)) == (expected, expected)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a/?.{c,h}", {"a/x.c", "a/y.h"}),
        ("{a,b/{a,b}}/x.c", {"a/x.c", "b/a/x.c", "b/b/x.c"}),
        ("odd{1,2}", {"odd{1,2}", "odd1"}),
        (escape_glob("odd{1,2}"), {"odd{1,2}"}),
    ],
)
def test_braces_give_alternatives_and_still_match_a_name_that_holds_them(pattern, expected):
    assert {path for path in [*FILES, "odd{1,2}", "odd1"] if covered(parse_globs("", [pattern]), path)} == expected
