/* Between the harness and a model's generated schedule. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* These three follow version 0.6 of IREE's executable library ABI, field for field. */
struct dispatch_state {
  uint32_t size_x, size_y;
  uint16_t size_z, constant_count;
  uint32_t count_x, count_y;
  uint16_t count_z;
  uint8_t concurrency, binding_count;
  const uint32_t *constants;
  void *const *bindings;
  const size_t *lengths;
};

struct workgroup_state {
  uint32_t x, y;
  uint16_t z, reserved;
  uint32_t processor;
  void *memory;
  uint32_t memory_size;
};

typedef int kernel_function(const void *environment, const struct dispatch_state *, const struct workgroup_state *);

struct library {
  const void *header;
  struct {
    uint32_t count;
    const void *names;
  } imports;
  struct {
    uint32_t count;
    kernel_function *const *functions;
    const void *attributes, *parameters, *occupancy;
    const char *const *names;
  } exports;
};

struct kernel {
  const char *name;
  kernel_function *function;
};

struct tensor {
  char *data;
  size_t size;
  const char *type, *shape; /* As NumPy spells them. */
};

/* The schedule defines these. Each list ends with zeros. */
extern const struct library *(*const model_query)(uint32_t version, const void *environment);
extern const struct tensor model_inputs[], model_outputs[];
extern struct kernel model_kernels[];
void model_run(void);

void dispatch(const struct kernel *kernel, int constant_count, int binding_count, const uint32_t workgroups[3],
              const uint32_t *constants, void *const *bindings, const size_t *lengths);
void fill(char *target, size_t length, int64_t pattern, size_t width);
