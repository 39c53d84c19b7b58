#include "kernels.h"

#include <math.h>
#include <string.h>

void kernels_matmul(const float *left, const float *right, float *out, size_t rows, size_t inner, size_t columns) {
  memset(out, 0, rows * columns * sizeof *out);
  /* The innermost loop walks both `right` and `out` in order, so that it vectorises. */
  for (size_t row = 0; row < rows; row++)
    for (size_t k = 0; k < inner; k++)
      for (size_t column = 0; column < columns; column++)
        out[row * columns + column] += left[row * inner + k] * right[k * columns + column];
}

void kernels_softmax(float *values, size_t count) {
  float largest = -INFINITY, total = 0;
  for (size_t at = 0; at < count; at++) largest = fmaxf(largest, values[at]);
  for (size_t at = 0; at < count; at++) total += values[at] = expf(values[at] - largest);
  for (size_t at = 0; at < count; at++) values[at] /= total;
}
