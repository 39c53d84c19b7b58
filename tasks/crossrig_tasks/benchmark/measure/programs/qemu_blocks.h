/* For a profile: how often each block of code is run, and where in which file it lies.

   The counts are in the file that QEMU_BLOCK_FILE names, which count_functions.py makes and reads. qemu translates
   one block at a time, so only other processes may be here at once. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_LIBRARIES = 1024, PATH_BYTES = 1024, MOST_BLOCKS = 1 << 24 };

static struct {
  word blocks, libraries;
  char paths[MOST_LIBRARIES][PATH_BYTES]; /* The first is for code that comes from no file. */
  struct counted { word runs, offset; uint32_t library, instructions; } counted[MOST_BLOCKS];
} *profile;

/* The mapping that held the last block. Any system call may have replaced it. */
static struct { word start, end, offset, library; } mapping;
static volatile int mapping_is_stale;

static int open_blocks(void) {
  if (!getenv("QEMU_BLOCK_FILE")) return 1;
  int file = open(getenv("QEMU_BLOCK_FILE"), O_RDWR);
  profile = mmap(NULL, sizeof *profile, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return profile != MAP_FAILED && !close(file);
}

static word library_of(const char *path) {
  if (*path != '/') return 0;
  for (word at = 1; at <= profile->libraries && at < MOST_LIBRARIES; at++)
    if (!strcmp(profile->paths[at], path)) return at;
  word at = __atomic_add_fetch(&profile->libraries, 1, __ATOMIC_RELAXED);
  if (at >= MOST_LIBRARIES) return 0;
  strncpy(profile->paths[at], path, PATH_BYTES - 1);
  return at;
}

static void find_mapping(word address) {
  FILE *maps = fopen("/proc/self/maps", "re");
  char line[PATH_BYTES + 128];
  int path = 0;
  mapping_is_stale = mapping.library = 0;
  while (maps && fgets(line, sizeof line, maps)) {
    line[strcspn(line, "\n")] = 0;
    int read = sscanf(line, "%lx-%lx %*s %lx %*s %*s %n", &mapping.start, &mapping.end, &mapping.offset, &path);
    if (read == 3 && address < mapping.end) {
      mapping.library = library_of(line + path);
      break;
    }
  }
  if (maps) fclose(maps);
}

static void block_ran(unsigned cpu, void *runs) { __atomic_add_fetch((word *)runs, 1, __ATOMIC_RELAXED); }

/* `address` is the host's. */
static void count_runs_of(struct block *block, word address) {
  word at = __atomic_fetch_add(&profile->blocks, 1, __ATOMIC_RELAXED);
  if (at >= MOST_BLOCKS) return;
  if (mapping_is_stale || address < mapping.start || address >= mapping.end) find_mapping(address);
  word offset = address - mapping.start + mapping.offset;
  profile->counted[at] = (struct counted){0, offset, mapping.library, qemu_plugin_tb_n_insns(block)};
  qemu_plugin_register_vcpu_tb_exec_cb(block, block_ran, 0, &profile->counted[at].runs);
}
