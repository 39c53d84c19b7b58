import numpy as np
import pytest


@pytest.fixture
def compare(monkeypatch, tmp_path):
    monkeypatch.setenv("RUNFILES_DIR", str(tmp_path))
    from crossrig_tasks.artifact.programs.verify import compare

    return compare


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_the_tolerance_means_the_same_at_any_scale(compare, scale):
    wanted = np.array([1, 0, -10], np.float32) * scale
    compare(0, wanted + np.float32(0.0009 * scale), wanted, 1e-4)
    with pytest.raises(SystemExit, match="disagrees with onnxruntime in 3 of 3"):
        compare(0, wanted + np.float32(0.0011 * scale), wanted, 1e-4)


@pytest.mark.parametrize("found", [[1, np.nan], [np.inf, 1], [[1, 1]], [1]])
def test_nan_infinity_and_another_shape_never_pass(compare, found):
    with pytest.raises(SystemExit):
        compare(0, np.array(found, np.float32), np.ones(2, np.float32), 0.5)


def test_whole_numbers_must_be_equal(compare):
    with pytest.raises(SystemExit, match="disagrees"):
        compare(0, np.array([100_001]), np.array([100_000]), 1e-4)
