/* Runs kernels.cl on each case of some lists, which cases.py writes.
 *
 *   launcher [--platform=NAME] LIST...                                  prints the fused result, then the other
 *   launcher [--platform=NAME] --repetitions=N --min-time=S LIST...     prints Google Benchmark's JSON
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "opencl.h"

#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
OPENCL_FUNCTIONS(DECLARE)

enum { TILE_X = 8, TILE_Y = 4, LAUNCHES_A_WAIT = 8 };

struct pair {
  int32_t x, y;
};

struct problem {
  char name[256], file[256];
  int image, half, channels, outputs;
  struct pair kernel, size, stride, dilation, padding, out_size;
};

struct tensor {
  handle memory;
  size_t width, height, bytes;
};

/* One kernel, or two in turn. */
struct form {
  const char *name;
  int count;
  handle kernels[2];
  size_t depths[2];
  struct tensor result;
};

static handle device, context, queue, program;
static int32_t status;
static int repetitions, rows_printed;
static double min_time;

static _Noreturn void fail(const char *problem, const char *detail) {
  fprintf(stderr, "%s: %s\n", problem, detail);
  exit(1);
}

static void require(int32_t found, const char *call) {
  char number[32];
  snprintf(number, sizeof number, "OpenCL error %d", found);
  if (found) fail(call, number);
}

static handle made(handle object, const char *call) { return require(status, call), object; }
#define CALL(function, ...) require(function(__VA_ARGS__), #function)
#define MAKE(function, ...) made(function(__VA_ARGS__, &status), #function)

static char *read_file(const char *stem, const char *suffix, size_t *size) {
  char path[300];
  snprintf(path, sizeof path, "%s%s", stem, suffix);
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END)) fail("Cannot read", path);
  char *content = calloc((*size = ftell(file)) + 1, 1);
  rewind(file);
  if (!content || fread(content, 1, *size, file) != *size) fail("Cannot read", path);
  fclose(file);
  return content;
}

static void open_device(const char *wanted) {
  const char *names[] = {"libOpenCL.so.1", "libOpenCL.so", "/vendor/lib64/libOpenCL.so", "/vendor/lib64/egl/libGLES_mali.so"};
  void *library = NULL;
  for (size_t at = 0; !library && at < sizeof names / sizeof *names; at++) library = dlopen(names[at], RTLD_NOW);
  if (!library) fail("There is no OpenCL library", dlerror());
#define LOAD(result, name, ...) \
  if (!(name = (result (*)(__VA_ARGS__))dlsym(library, #name))) fail("The OpenCL library lacks a function", #name);
  OPENCL_FUNCTIONS(LOAD)
  handle platforms[16];
  uint32_t count = 0;
  clGetPlatformIDs(16, platforms, &count);
  for (uint32_t at = 0; !device && at < count && at < 16; at++) {
    char name[256] = "";
    clGetPlatformInfo(platforms[at], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    if (strstr(name, wanted)) clGetDeviceIDs(platforms[at], CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
  }
  if (!device) fail("There is no OpenCL device", *wanted ? wanted : "no platform has one");
  context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
  queue = MAKE(clCreateCommandQueue, context, device, 0);
}

static int groups(int channels) { return (channels + 3) / 4; }

/* Cases in a row often share a program. */
static void build(const struct problem *p) {
  static char options[200], log[1 << 16];
  char wanted[sizeof options];
  snprintf(wanted, sizeof wanted, "-DIMAGE=%d -DHALF=%d -DKERNEL_Y=%d -DKERNEL_X=%d -DGROUPS=%d -DOUT_GROUPS=%d",
           p->image, p->half, p->kernel.y, p->kernel.x, groups(p->channels), groups(p->outputs));
  if (!strcmp(wanted, options)) return;
  if (program) CALL(clReleaseProgram, program);
  size_t size;
  const char *source = read_file("kernels", ".cl", &size);
  program = MAKE(clCreateProgramWithSource, context, 1, &source, &size);
  if (clBuildProgram(program, 1, &device, strcpy(options, wanted), NULL, NULL)) {
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
    fail("kernels.cl does not build", log);
  }
  free((void *)source);
}

/* Without a file it starts as NaNs, so that a pixel which is never written shows. */
static struct tensor tensor(const struct problem *p, struct pair size, int channels, const char *suffix) {
  struct tensor t = {NULL, size.x, (size_t)size.y * groups(channels), 0};
  size_t found = t.bytes = t.width * t.height * (p->half ? 8 : 16);
  char *content = suffix ? read_file(p->file, suffix, &found) : malloc(t.bytes);
  if (!content || found != t.bytes) fail("A tensor has the wrong size, or there is no memory for it", p->name);
  if (!suffix) memset(content, 0xff, t.bytes);
  struct image_format format = {CL_RGBA, p->half ? CL_HALF_FLOAT : CL_FLOAT};
  struct image_description description = {.type = CL_MEM_OBJECT_IMAGE2D, .width = t.width, .height = t.height};
  uint64_t flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
  t.memory = p->image ? MAKE(clCreateImage, context, flags, &format, &description, content)
                      : MAKE(clCreateBuffer, context, flags, t.bytes, content);
  free(content);
  return t;
}

static handle kernel(const struct problem *p, const char *name, handle source, handle target, handle weights) {
  handle k = MAKE(clCreateKernel, program, name), memories[] = {source, target, weights};
  struct pair numbers[] = {p->size, p->stride, p->dilation, p->padding, p->out_size};
  for (int at = 0; at < 3; at++) CALL(clSetKernelArg, k, at, sizeof *memories, memories + at);
  for (int at = 0; at < 5; at++) CALL(clSetKernelArg, k, 3 + at, sizeof *numbers, numbers + at);
  return k;
}

static void enqueue(const struct problem *p, const struct form *form) {
  for (int at = 0; at < form->count; at++) {
    size_t tile[] = {TILE_X, TILE_Y, 1};
    size_t all[] = {(p->out_size.x + TILE_X - 1) / TILE_X * TILE_X, (p->out_size.y + TILE_Y - 1) / TILE_Y * TILE_Y, form->depths[at]};
    CALL(clEnqueueNDRangeKernel, queue, form->kernels[at], 3, NULL, all, tile, 0, NULL, NULL);
  }
}

static void print_result(const struct problem *p, const struct form *form) {
  const struct tensor *t = &form->result;
  size_t origin[3] = {0}, region[] = {t->width, t->height, 1};
  char *content = malloc(t->bytes);
  if (!content) fail("There is no memory for a result", p->name);
  enqueue(p, form);
  if (p->image)
    CALL(clEnqueueReadImage, queue, t->memory, 1, origin, region, 0, 0, content, 0, NULL, NULL);
  else
    CALL(clEnqueueReadBuffer, queue, t->memory, 1, 0, t->bytes, content, 0, NULL, NULL);
  if (fwrite(content, 1, t->bytes, stdout) != t->bytes) fail("Cannot write a result", p->name);
  free(content);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

/* Several are queued for each wait, as a network's layers are. */
static double seconds_a_run(const struct problem *p, const struct form *form) {
  double began = now(), runs = 0;
  do {
    for (int at = 0; at < LAUNCHES_A_WAIT; at++, runs++) enqueue(p, form);
    CALL(clFinish, queue);
  } while (now() - began < min_time);
  return (now() - began) / runs;
}

/* The forms take turns, after a round that warms up. */
static void print_times(const struct problem *p, const struct form forms[2]) {
  for (int round = 0; round <= repetitions; round++)
    for (int at = 0; at < 2; at++) {
      double nanoseconds = seconds_a_run(p, forms + at) * 1e9;
      if (round)
        printf("%s{\"name\": \"%s/%s\", \"real_time\": %.1f}", rows_printed++ ? ",\n" : "", p->name, forms[at].name, nanoseconds);
    }
}

static void solve(const struct problem *p) {
  build(p);
  size_t size;
  char *content = read_file(p->file, ".weights", &size);
  handle weights = MAKE(clCreateBuffer, context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, content);
  handle source = tensor(p, p->size, p->channels, ".source").memory, between = tensor(p, p->out_size, p->channels, NULL).memory;
  struct tensor one = tensor(p, p->out_size, p->outputs, NULL), other = tensor(p, p->out_size, p->outputs, NULL);
  handle kernels[] = {kernel(p, "fused", source, one.memory, weights), kernel(p, "depthwise", source, between, weights),
                      kernel(p, "pointwise", between, other.memory, weights)};
  struct form forms[] = {{"fused", 1, {kernels[0]}, {1}, one},
                         {"separate", 2, {kernels[1], kernels[2]}, {groups(p->channels), groups(p->outputs)}, other}};
  if (repetitions)
    print_times(p, forms);
  else
    for (int at = 0; at < 2; at++) print_result(p, forms + at);
  handle memories[] = {weights, source, between, one.memory, other.memory};
  for (int at = 0; at < 3; at++) CALL(clReleaseKernel, kernels[at]);
  for (int at = 0; at < 5; at++) CALL(clReleaseMemObject, memories[at]);
  free(content);
}

static void solve_all(const char *path) {
  struct problem p;
  FILE *list = fopen(path, "r");
  if (!list) fail("Cannot read", path);
  while (fscanf(list, "%255s %255s %d %d %d %d", p.name, p.file, &p.image, &p.half, &p.channels, &p.outputs) == 6) {
    struct pair *pairs[] = {&p.kernel, &p.size, &p.stride, &p.dilation, &p.padding, &p.out_size};
    for (int at = 0; at < 6; at++)
      if (fscanf(list, "%d %d", &pairs[at]->y, &pairs[at]->x) != 2) fail("A case is cut short", p.name);
    solve(&p);
  }
  if (!feof(list)) fail("This is not a list of cases", path);
  fclose(list);
}

static void print_fact(const char *before, uint32_t which) {
  char text[256] = "";
  clGetDeviceInfo(device, which, sizeof text - 1, text, NULL);
  fputs(before, stdout);
  for (const char *at = text; *at; at++) putchar(*at < ' ' || *at > '~' || strchr("\"\\", *at) ? ' ' : *at);
}

int main(int count, char **arguments) {
  const char *platform = "";
  int at = 1;
  for (; at < count && arguments[at][0] == '-'; at++)
    if (!strncmp(arguments[at], "--platform=", 11))
      platform = arguments[at] + 11;
    else if (sscanf(arguments[at], "--repetitions=%d", &repetitions) != 1 && sscanf(arguments[at], "--min-time=%lf", &min_time) != 1)
      fail("Unknown option", arguments[at]);
  open_device(platform);
  if (repetitions) {
    print_fact("{\"context\": {\"tools\": {\"opencl device\": \"", CL_DEVICE_NAME);
    print_fact("\", \"opencl driver\": \"", CL_DRIVER_VERSION);
    puts("\"}}, \"benchmarks\": [");
  }
  while (at < count) solve_all(arguments[at++]);
  if (repetitions) puts("]}");
  return fflush(stdout) != 0;
}
