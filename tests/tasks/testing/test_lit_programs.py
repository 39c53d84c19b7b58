from pathlib import Path

from crossrig_tasks.testing.lit.programs.builds import relocated


def test_a_generated_configurations_paths_lead_to_todays_places():
    places = {"/old": "/new", "/old/build/tree": "/new/copy"}
    text = '"/old/test" "/old/build/tree/bin" "/older" "/usr/old" -I/old/include path(r"../../../lib") path(r"")'
    moved = '"/new/test" "/new/copy/bin" "/older" "/usr/old" -I/new/include path(r"/new/lib") path(r"")'
    assert relocated(text, Path("/old/build/tree/test"), places) == moved
