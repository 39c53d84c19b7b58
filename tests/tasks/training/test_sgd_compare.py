import numpy as np
import pytest


@pytest.fixture
def compare(monkeypatch, tmp_path):
    monkeypatch.setenv("RUNFILES_DIR", str(tmp_path))
    from crossrig_tasks.training.sgd.programs import compare

    return compare


def trace(**changes):
    learning = {"weights": [[1, 2], [2, 3], [3, 4]], "biases": [[0], [1], [2]], "loss": [3, 2, 1]}
    return {name: np.float32(values) for name, values in (learning | changes).items()}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"loss": [0, 0, 0]}, "nothing to learn"),
        ({"loss": [1, 0.5, 1]}, "its loss goes from 1 to 1"),
        ({"loss": [1, 0.5, np.nan]}, "its loss goes from 1 to nan"),
        ({"biases": [[0], [0], [0]]}, "its biases never change"),
    ],
)
def test_agreeing_on_a_model_that_does_not_learn_is_no_pass(compare, changes, expected):
    assert compare.stagnation(trace()) is None
    assert expected in compare.stagnation(trace(**changes))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"weights": [[1, 2], [2, 3.5], [3, 4]]}, 'at step 2, in "weights". The largest difference is 0.5'),
        ({"loss": [3, 2, np.nan]}, 'at step 3, in "loss"'),
        ({"biases": [0, 1, 2]}, 'gives "biases" as float32[], and JAX as float32[1]'),
    ],
)
def test_the_first_step_that_differs_is_named_even_if_later_ones_agree(compare, changes, expected):
    assert expected in compare.disagreement(trace(**changes), trace(), 1e-5)
