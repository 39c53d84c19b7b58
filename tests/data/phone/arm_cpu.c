/* Preloaded into the phone's shell, this stands in for its CPU: an aarch64 program starts under qemu. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

static void divert(const char *path, char *const arguments[], char *const variables[]) {
  Elf64_Ehdr header = {0};
  int file = open(path, O_RDONLY), count = 0;
  if (read(file, &header, sizeof header) < 0 || close(file) || header.e_machine != EM_AARCH64 || access(path, X_OK)) return;
  while (arguments[count]) count++;
  char *emulated[count + 6];
  emulated[0] = "qemu-aarch64", emulated[1] = "-U", emulated[2] = "LD_PRELOAD", emulated[3] = (char *)path;
  for (int at = 1; at <= count; at++) emulated[at + 3] = arguments[at];
  execvpe(emulated[0], emulated, variables);
}

int execve(const char *path, char *const arguments[], char *const variables[]) {
  divert(path, arguments, variables);
  return ((__typeof__(execve) *)dlsym(RTLD_NEXT, "execve"))(path, arguments, variables);
}

int execvp(const char *path, char *const arguments[]) {
  divert(path, arguments, environ);
  return execvpe(path, arguments, environ);
}
