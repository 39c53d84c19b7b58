import os
import sys

import pytest
import runfiles
from pykernels import Kernels


@pytest.fixture
def kernels():
    name = "libkernels.dylib" if sys.platform == "darwin" else "libkernels.so"
    return Kernels(runfiles.Create().Rlocation(f"_main/{os.environ['KERNELS_OUT']}/{name}"))


def test_matmul(kernels):
    assert kernels.matmul([[1, 2], [3, 4]], [[0, 1], [1, 0]]) == [[2, 1], [4, 3]]


def test_shapes_that_do_not_fit_are_refused(kernels):
    with pytest.raises(ValueError, match="shapes"):
        kernels.matmul([[1, 2]], [[1]])


def test_softmax(kernels):
    assert kernels.softmax([0, 0, 0, 0]) == [0.25] * 4
