#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernels.h"

static int differs(const float *found, const float *wanted, size_t count) {
  for (size_t at = 0; at < count; at++)
    if (!(fabsf(found[at] - wanted[at]) <= 1e-5f)) return printf("[%zu] is %g, not %g\n", at, found[at], wanted[at]), 1;
  return 0;
}

static int matmul(void) {
  float out[2];
  kernels_matmul((float[]){1, 2, 3, 4, 5, 6}, (float[]){1, 10, 100}, out, 2, 3, 1);
  return differs(out, (float[]){321, 654}, 2);
}

static int softmax(void) {
  float values[] = {1000, 1000, -1000};
  kernels_softmax(values, 3);
  return differs(values, (float[]){0.5f, 0.5f, 0}, 3);
}

static int large_matmul(void) {
  enum { SIZE = 200 };
  static float matrix[SIZE * SIZE], identity[SIZE * SIZE], out[SIZE * SIZE];
  for (int at = 0; at < SIZE * SIZE; at++) matrix[at] = at % 17, identity[at] = at % (SIZE + 1) == 0;
  kernels_matmul(matrix, identity, out, SIZE, SIZE, SIZE);
  return differs(out, matrix, SIZE * SIZE);
}

/* What a GPU target checks before anything else: that its container was given the device. */
static int gpu_present(void) { return access("/dev/nvidiactl", R_OK | W_OK) && (perror("/dev/nvidiactl"), 1); }

int main(int count, char **arguments) {
  const struct {
    const char *name;
    int (*run)(void);
  } tests[] = {{"matmul", matmul}, {"softmax", softmax}, {"large_matmul", large_matmul}, {"gpu_present", gpu_present}};
  for (size_t at = 0; count == 2 && at < sizeof tests / sizeof *tests; at++)
    if (!strcmp(arguments[1], tests[at].name)) return tests[at].run();
  fputs("Name one test.\n", stderr);
  return 2;
}
