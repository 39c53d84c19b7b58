"""The C kernels, on lists."""

import ctypes
from collections.abc import Iterable, Sequence
from itertools import chain

Matrix = Sequence[Sequence[float]]


class Kernels:
    def __init__(self, library: str) -> None:
        self._library = ctypes.CDLL(library)

    def matmul(self, left: Matrix, right: Matrix) -> list[list[float]]:
        rows, inner, columns = len(left), len(right), len(right[0])
        if any(len(row) != inner for row in left) or any(len(row) != columns for row in right):
            raise ValueError("the shapes do not fit")
        out = _floats([0] * (rows * columns))
        sizes = map(ctypes.c_size_t, (rows, inner, columns))
        self._library.kernels_matmul(_floats(chain(*left)), _floats(chain(*right)), out, *sizes)
        return [out[row * columns : (row + 1) * columns] for row in range(rows)]

    def softmax(self, values: Sequence[float]) -> list[float]:
        out = _floats(values)
        self._library.kernels_softmax(out, ctypes.c_size_t(len(values)))
        return list(out)


def _floats(values: Iterable[float]) -> ctypes.Array[ctypes.c_float]:
    listed = list(values)
    return (ctypes.c_float * len(listed))(*listed)
