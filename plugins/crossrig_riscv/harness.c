/* Runs or times one model, on one thread. It takes these flags of IREE's tools, and passes over their others:
 * --input=@FILE.npy, --output=@FILE.npy, --benchmark_repetitions=N and --benchmark_min_time=SECONDS. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LIBRARY_VERSION = 6, NPY_PREAMBLE = 10, NPY_HEADER = 246 };
static const _Alignas(16) char environment[128];
static _Alignas(64) char workgroup_memory[1 << 20];

static _Noreturn void fail(const char *subject, const char *problem) {
  fprintf(stderr, "%s %s.\n", subject, problem);
  exit(1);
}

void dispatch(const struct kernel *kernel, int constant_count, int binding_count, const uint32_t workgroups[3],
              const uint32_t *constants, void *const *bindings, const size_t *lengths) {
  struct dispatch_state state = {1, 1, 1, constant_count, workgroups[0], workgroups[1], workgroups[2],
                                 1, binding_count, constants, bindings, lengths};
  struct workgroup_state group = {.memory = workgroup_memory, .memory_size = sizeof workgroup_memory};
  for (group.z = 0; group.z < state.count_z; group.z++)
    for (group.y = 0; group.y < state.count_y; group.y++)
      for (group.x = 0; group.x < state.count_x; group.x++)
        if (kernel->function(environment, &state, &group)) fail(kernel->name, "failed");
}

void fill(char *target, size_t length, int64_t pattern, size_t width) {
  if (width == 1)
    memset(target, pattern, length);
  else
    for (size_t at = 0; at < length; at += width) memcpy(target + at, &pattern, width);
}

static void find_kernels(void) {
  const struct library *library = model_query(LIBRARY_VERSION, environment);
  if (!library) fail("The kernels", "have another version of IREE's library ABI");
  if (library->imports.count) fail("The kernels", "import functions of IREE's runtime");
  for (struct kernel *kernel = model_kernels; kernel->name; kernel++) {
    for (uint32_t at = 0; at < library->exports.count; at++)
      if (!strcmp(library->exports.names[at], kernel->name)) kernel->function = library->exports.functions[at];
    if (!kernel->function) fail(kernel->name, "is not among the kernels");
  }
}

static void load(const struct tensor *tensor, const char *path) {
  unsigned char preamble[NPY_PREAMBLE];
  FILE *file = fopen(path, "rb");
  if (!tensor->data) fail(path, "is one input too many");
  if (!file || !fread(preamble, sizeof preamble, 1, file) || memcmp(preamble, "\x93NUMPY\1", 7))
    fail(path, "cannot be read as a .npy file");
  fseek(file, preamble[8] | preamble[9] << 8, SEEK_CUR);
  if (fread(tensor->data, 1, tensor->size, file) != tensor->size || fgetc(file) != EOF) fail(path, "has the wrong size");
  fclose(file);
}

static void save(const struct tensor *tensor, const char *path) {
  char header[NPY_HEADER];
  FILE *file = fopen(path, "wb");
  if (!tensor->data) fail(path, "is one output too many");
  if (!file) fail(path, "cannot be written");
  snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': %s}", tensor->type, tensor->shape);
  fprintf(file, "\x93NUMPY\1%c%c%c%-*s\n", 0, NPY_HEADER, 0, NPY_HEADER - 1, header);
  if (fwrite(tensor->data, 1, tensor->size, file) != tensor->size || fclose(file)) fail(path, "cannot be written");
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static double seconds_a_run(double min_time) {
  double began = now(), runs = 0;
  do model_run(), runs++;
  while (now() - began < min_time);
  return (now() - began) / runs;
}

static const char *value_of(const char *argument, const char *flag) {
  return strncmp(argument, flag, strlen(flag)) ? NULL : argument + strlen(flag);
}

int main(int count, char **arguments) {
  const struct tensor *input = model_inputs, *output = model_outputs;
  const char *value;
  double min_time = 0;
  int repetitions = 0;
  find_kernels();
  for (int at = 1; at < count; at++) {
    if ((value = value_of(arguments[at], "--input=@"))) load(input++, value);
    if ((value = value_of(arguments[at], "--benchmark_repetitions="))) repetitions = atoi(value);
    if ((value = value_of(arguments[at], "--benchmark_min_time="))) min_time = atof(value);
  }
  if (input->data) fail("An input", "is missing");
  seconds_a_run(min_time); /* The only run, or the warm-up. */
  for (int at = 1; at < count; at++)
    if ((value = value_of(arguments[at], "--output=@"))) save(output++, value);
  for (int at = 0; at < repetitions; at++)
    printf("%s{\"name\": \"main\", \"real_time\": %.1f}%s", at ? ", " : "{\"benchmarks\": [",
           seconds_a_run(min_time) * 1e9, at + 1 < repetitions ? "" : "]}\n");
}
