from hypothesis import given
from hypothesis import strategies as st

from crossrig.files.globs import covered, parse_globs
from crossrig_tasks.checks.programs.selection import Rule, is_selected

PIECES = ["a", "ab", "*", "**", "*.c", "?", "[ab]", "[!a]", "[^a]", "{a,b.c}"]
PATTERNS = st.builds(
    lambda start, names: start + "/".join(names),
    st.sampled_from(["", "", "!", "//", "!//"]),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=3),
)
PATHS = st.lists(st.sampled_from(["a", "b", "ab", "b.c", ".c"]), min_size=1, max_size=4).map("/".join)


@given(st.sampled_from(["", "a"]), st.lists(PATTERNS, min_size=1, max_size=3), st.lists(PATHS, min_size=10))
def test_a_program_selects_the_files_that_the_runner_takes_as_inputs(folder, patterns, paths):
    globs = parse_globs(folder, patterns)
    rules = [Rule(*glob) for glob in globs]
    assert [path for path in paths if is_selected(rules, path)] == [path for path in paths if covered(globs, path)]
