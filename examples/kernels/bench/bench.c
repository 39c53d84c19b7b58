/* Prints Google Benchmark's JSON: one row for each repetition. */
#include <stdio.h>
#include <time.h>

#include "kernels.h"

enum { SIZE = 128, MIN_NS = 30000000, REPETITIONS = 3 };
static float left[SIZE * SIZE], right[SIZE * SIZE], out[SIZE * SIZE];

static double now_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void) {
  for (int at = 0; at < SIZE * SIZE; at++) left[at] = at % 7, right[at] = at % 5;
  printf("{\"benchmarks\": [");
  for (int at = -1; at < REPETITIONS; at++) { /* The first only warms up. */
    double began = now_ns(CLOCK_MONOTONIC), cpu_began = now_ns(CLOCK_PROCESS_CPUTIME_ID), iterations = 0;
    do kernels_matmul(left, right, out, SIZE, SIZE, SIZE), iterations++;
    while (now_ns(CLOCK_MONOTONIC) - began < MIN_NS);
    double real = now_ns(CLOCK_MONOTONIC) - began, cpu = now_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_began;
    if (at >= 0)
      printf("%s{\"name\": \"%d\", \"real_time\": %.1f, \"cpu_time\": %.1f, \"time_unit\": \"ns\"}", at ? ", " : "", SIZE,
             real / iterations, cpu / iterations);
  }
  puts("]}");
}
