#pragma once
#include <stddef.h>

/* out[rows x columns] = left[rows x inner] * right[inner x columns], all row-major. */
void kernels_matmul(const float *left, const float *right, float *out, size_t rows, size_t inner, size_t columns);

/* In place. Large values do not overflow. */
void kernels_softmax(float *values, size_t count);
