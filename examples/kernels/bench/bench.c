/* Prints Google Benchmark's JSON: one row for each repetition. */
#include <stdio.h>
#include <time.h>

#include "kernels.h"

enum { SIZE = 128, MIN_NS = 30000000, REPETITIONS = 3 };
static float left[SIZE * SIZE], right[SIZE * SIZE], out[SIZE * SIZE];

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static double repetition_ns(void) {
  double began = now_ns(), iterations = 0;
  do kernels_matmul(left, right, out, SIZE, SIZE, SIZE), iterations++;
  while (now_ns() - began < MIN_NS);
  return (now_ns() - began) / iterations;
}

int main(void) {
  for (int at = 0; at < SIZE * SIZE; at++) left[at] = at % 7, right[at] = at % 5;
  repetition_ns(); /* Warms up. */
  printf("{\"benchmarks\": [");
  for (int at = 0; at < REPETITIONS; at++)
    printf("%s{\"name\": \"%d\", \"real_time\": %.1f, \"time_unit\": \"ns\"}", at ? ", " : "", SIZE, repetition_ns());
  puts("]}");
}
