"""A preloaded library that sends built programs to the launcher, whatever script or test runner starts them.

The kernel's own way, binfmt_misc, needs root, and cannot tell a workspace's programs from the machine's.
"""

from __future__ import annotations

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

_SOURCE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef char *const *words;
static char launcher[PATH_MAX], root[PATH_MAX], own_header[20];
static __typeof__(execve) *next_execve, *next_execvpe;
static __typeof__(posix_spawn) *next_spawn, *next_spawnp;

/* Settings are files beside the library, as a test runner may clear the environment. */
__attribute__((constructor)) static void start(void) {
  Dl_info own;
  char link[PATH_MAX];
  dladdr(launcher, &own);
  int folder = strrchr(own.dli_fname, '/') - own.dli_fname;
  snprintf(launcher, PATH_MAX, "%.*s/crossrig-launch", folder, own.dli_fname);
  snprintf(link, PATH_MAX, "%.*s/root", folder, own.dli_fname);
  if (!realpath(link, root)) root[0] = 0;
  memcpy(own_header, own.dli_fbase, sizeof own_header);
  next_execve = dlsym(RTLD_NEXT, "execve");
  next_execvpe = dlsym(RTLD_NEXT, "execvpe");
  next_spawn = dlsym(RTLD_NEXT, "posix_spawn");
  next_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
}

static int in_workspace(const char *path) {
  char real[PATH_MAX];
  size_t length = strlen(root);
  if (!length || !realpath(path, real) || strncmp(real, root, length) || real[length] != '/') return 0;
  return real[length + 1] != '.' || !strncmp(real + length, "/.crossrig/build/", 17);
}

static int is_built(const char *path, words variables) {
  char header[20] = {0};
  for (words at = variables; at && *at; at++)
    if (!strcmp(*at, "CROSSRIG_LAUNCHED=1")) return 0;
  int file = access(path, X_OK) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  int is_elf = read(file, header, sizeof header) == sizeof header && !memcmp(header, "\177ELF", 4);
  close(file);
  return is_elf && (memcmp(header + 18, own_header + 18, 2) || in_workspace(path));
}

static const char *on_path(const char *name, char *found) {
  for (const char *at = strchr(name, '/') ? NULL : getenv("PATH"); at && *at; at += *at == ':') {
    int length = strcspn(at, ":");
    snprintf(found, PATH_MAX, "%.*s/%s", length ? length : 1, length ? at : ".", name);
    if (!access(found, X_OK)) return found;
    at += length;
  }
  return strchr(name, '/') ? name : "";
}

static int count(words list) {
  int length = 0;
  while (list[length]) length++;
  return length;
}

/* These run between vfork and exec, so they allocate only on the stack. */
#define REDIRECT(found)                                              \
  char buffer[PATH_MAX], *longer[count(argv) + 3];                   \
  const char *program = found;                                       \
  (void)buffer;                                                      \
  if (argv[0] && is_built(program, variables)) {                     \
    memcpy(longer + 2, argv + 1, count(argv) * sizeof *argv);        \
    longer[0] = launcher, longer[1] = (char *)program;               \
    path = launcher, argv = longer;                                  \
  }

int execve(const char *path, words argv, words variables) {
  REDIRECT(path)
  return next_execve(path, argv, variables);
}

int execvpe(const char *path, words argv, words variables) {
  REDIRECT(on_path(path, buffer))
  return next_execvpe(path, argv, variables);
}

int execv(const char *path, words argv) { return execve(path, argv, environ); }
int execvp(const char *path, words argv) { return execvpe(path, argv, environ); }

int posix_spawn(pid_t *id, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, words argv, words variables) {
  REDIRECT(path)
  return next_spawn(id, path, actions, attributes, argv, variables);
}

int posix_spawnp(pid_t *id, const char *path, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, words argv, words variables) {
  REDIRECT(on_path(path, buffer))
  return next_spawnp(id, path, actions, attributes, argv, variables);
}
"""


def build_interposer(destination: Path) -> bool:
    """Its folder must have the launcher. If that has a link `root`, programs beneath it are launched even if they
    are for this machine. Returns False if there is no compiler for this machine.
    """
    identity = hashlib.sha256(repr((_SOURCE, platform.machine(), platform.libc_ver())).encode()).hexdigest()[:16]
    kept = Path(os.environ["CROSSRIG_ROOT"], ".crossrig/toolchains", f"interposer-{identity}.so")
    if kept.exists():
        shutil.copy(kept, destination)
        return True
    compiler = next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)
    if not compiler or sys.platform != "linux":
        return False
    command = [compiler, "-shared", "-fPIC", "-O1", "-xc", "-", "-o", str(destination), "-ldl"]
    if subprocess.run(command, input=_SOURCE.encode(), env={"PATH": os.environ["PATH"]}).returncode:
        return False
    kept.parent.mkdir(parents=True, exist_ok=True)
    os.replace(shutil.copy(destination, f"{kept}.{os.urandom(4).hex()}"), kept)
    return True
