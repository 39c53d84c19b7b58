from crossrig.model.environment import Environment
from crossrig.model.events import RunFinished
from crossrig.report.summary import Summary
from crossrig.repro.differences import found_by_running


def test_the_packages_that_two_local_images_do_not_share_are_named():
    there, here = (
        Environment("image", "cpu", version, f"image {version}", "linux-x86_64", packages=("make 4", f"gcc {version}"))
        for version in ("12.1", "12.2")
    )
    assert list(
        found_by_running(Summary(commit="0" * 40, environments=(there,)), RunFinished([], [here], 1, False))
    ) == ["It ran in image 12.1, and this ran in image 12.2. Packages only there: gcc 12.1; only here: gcc 12.2."]
