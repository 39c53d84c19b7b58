/* Counts the instructions of a program and of all that it starts, in a file that their emulators share.

   With QEMU_COUNT_CLOCK, the programs' clocks tick one nanosecond for each instruction. So any benchmark framework
   reports instructions for each iteration, without its set-up, and chooses the same iterations every time. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "qemu.h"
#include "qemu_blocks.h"

int qemu_plugin_version = VERSION;

static const struct target {
  const char *name;
  int elf_machine, pointer_bytes, execve, clock_gettime, gettimeofday, getrandom, pipe, pipe2;
} targets[] = {
    {"x86_64", 62, 8, 59, 228, 96, 318, 22, 293},
    {"aarch64", 183, 8, 221, 113, 169, 278, -1, 59},
    {"riscv64", 243, 8, 221, 113, 169, 278, -1, 59},
    {"riscv32", 243, 4, 221, 403, -1, 278, -1, 59},
}, *target;

/* Each thread counts in a cache line of its own. Those that find none left share the first, atomically. */
static struct {
  word threads, is_concurrent, clock_reads, random_words, unused[4];
  word counts[SLOTS][8];
} *shared;

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
static THREAD_LOCAL word *own_count, arguments[2];
static uintptr_t guest_base;
static int replaces_clock, instructions_a_nanosecond;

static word next(word *counter) { return __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED); }
static void *in_guest(word address) { return (void *)(guest_base + address); }
static void forget_count(void) { own_count = NULL; }

static void executed(unsigned cpu, void *instructions) {
  if (!own_count) {
    word slot = next(&shared->threads);
    own_count = shared->counts[slot < SLOTS ? slot : 0];
  }
  if (own_count == shared->counts[0]) __atomic_add_fetch(own_count, (uintptr_t)instructions, __ATOMIC_RELAXED);
  else *own_count += (uintptr_t)instructions;
}

static void translated(word id, struct block *block) {
  struct instruction *first = qemu_plugin_tb_get_insn(block, 0);
  void *here = qemu_plugin_insn_haddr(first);
  if (here) guest_base = (uintptr_t)here - qemu_plugin_insn_vaddr(first);
  qemu_plugin_register_vcpu_tb_exec_cb(block, executed, 0, (void *)qemu_plugin_tb_n_insns(block));
  if (profile) count_runs_of(block, (word)here);
}

static void thread_started(word id, unsigned cpu) {
  if (cpu) shared->is_concurrent = 1;
}

/* The clocks start early, so that no deadline is far ahead of the kernel's own clock. */
static void write_time(word address, int is_date, int nanoseconds_a_tick) {
  word instructions = 0, *seconds_and_ticks = in_guest(address);
  for (word slot = 0; slot <= shared->threads && slot < SLOTS; slot++) instructions += shared->counts[slot][0];
  word now = (is_date ? 1000000000 : 1) * (word)1000000000 + instructions / instructions_a_nanosecond;
  seconds_and_ticks[0] = now / 1000000000;
  seconds_and_ticks[1] = now % 1000000000 / nanoseconds_a_tick;
  next(&shared->clock_reads);
}

/* The same in every run, as hash tables are seeded from these. */
static void write_random(unsigned char *bytes, int64_t size) {
  for (int64_t at = 0; at < size; at += 8) {
    word value = next(&shared->random_words) * 0x9e3779b97f4a7c15;
    value = (value ^ value >> 31) * 0xd1342543de82ef95;
    value ^= value >> 29;
    memcpy(bytes + at, &value, size - at < 8 ? size - at : 8);
  }
}

static void call_returned(word id, unsigned cpu, int64_t number, int64_t result) {
  mapping_is_stale = 1;
  if (number == target->getrandom) write_random(in_guest(arguments[0]), result);
  if (!replaces_clock || result) return;
  int is_date = arguments[0] == 0 || arguments[0] == 5; /* CLOCK_REALTIME and CLOCK_REALTIME_COARSE */
  if (number == target->clock_gettime) write_time(arguments[1], is_date, 1);
  if (number == target->gettimeofday && arguments[0]) write_time(arguments[0], 1, 1000);
}

static char *string_at(word list, int index) {
  word address = 0;
  if (list) memcpy(&address, in_guest(list + index * target->pointer_bytes), target->pointer_bytes);
  return address ? in_guest(address) : NULL;
}

static int length_of(word list) {
  int length = 0;
  while (string_at(list, length)) length++;
  return length;
}

static int read_start(const char *path, char start[256]) {
  int file = access(path, X_OK) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
  memset(start, 0, 256);
  return file >= 0 && (read(file, start, 255) > 0) & !close(file);
}

/* qemu would let the new program run natively, uncounted. If this returns, qemu carries out the call itself. */
static void exec_under_qemu(char *path, word argv, word envp) {
  char start[256], header[256], *program = path, *option = NULL;
  if (!read_start(path, start)) return;
  int is_script = !strncmp(start, "#!", 2), count = 0, own = 0;
  if (is_script) {
    char *end = start + strcspn(start, "\n");
    do *end = 0; while (*--end == ' ' || *end == '\t');
    program = start + 2 + strspn(start + 2, " \t");
    option = program + strcspn(program, " \t");
    if (*option) *option++ = 0;
    option += strspn(option, " \t");
  }
  if (!read_start(program, header) || memcmp(header, "\177ELF", 4)) return;
  if ((unsigned char)header[18] != target->elf_machine || !string_at(argv, 0)) return;

  char *command[length_of(argv) + 8];
  command[count++] = program_invocation_name, command[count++] = "-0";
  command[count++] = is_script ? program : string_at(argv, 0);
  command[count++] = "--", command[count++] = program;
  if (is_script && *option) command[count++] = option;
  if (is_script) command[count++] = path;
  for (int at = 1; (command[count] = string_at(argv, at)); at++) count++;

  while (environ[own]) own++;
  char *variables[own + length_of(envp) + 1], *variable;
  count = 0;
  for (int at = 0; at < own; at++)
    if (!strncmp(environ[at], "QEMU_", 5)) variables[count++] = environ[at];
  for (int at = 0; (variable = string_at(envp, at)); at++)
    if (strncmp(variable, "QEMU_", 5)) variables[count++] = variable;
  variables[count] = NULL;
  execve("/proc/self/exe", command, variables);
}

static void called(word id, unsigned cpu, int64_t number, word a, word b, word c, word d, word e, word f, word g, word h) {
  arguments[0] = a, arguments[1] = b;
  if (number == target->pipe || number == target->pipe2) shared->is_concurrent = 1;
  if (number == target->execve && a) exec_under_qemu(in_guest(a), b, c);
}

int qemu_plugin_install(word id, const struct info *info, int count, char **options) {
  for (size_t at = 0; at < sizeof targets / sizeof *targets; at++)
    if (!strcmp(targets[at].name, info->target_name)) target = &targets[at];
  int file = open(getenv("QEMU_COUNT_FILE"), O_RDWR);
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (!target || shared == MAP_FAILED || !open_blocks()) return 1;
  close(file);
  replaces_clock = getenv("QEMU_COUNT_CLOCK") != NULL;
  instructions_a_nanosecond = getenv("QEMU_COUNT_SLOW_CLOCK") ? 2 : 1;
  pthread_atfork(NULL, NULL, forget_count);
  qemu_plugin_register_vcpu_init_cb(id, thread_started);
  qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
  qemu_plugin_register_vcpu_syscall_cb(id, called);
  qemu_plugin_register_vcpu_syscall_ret_cb(id, call_returned);
  return 0;
}
