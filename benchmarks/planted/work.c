/* work KIND AMOUNT [SETTING]: a library's work, or work that is slowed in a way which CPU time may not show. */
#include <bzlib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static char text[1 << 16], packed[1 << 17];
static long amount, setting;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long sink;
static volatile int has_ended;

static unsigned long next(unsigned long state) { return (state ^ state >> 29) * 6364136223846793005ul + 1; }

static void compute(long steps) {
  unsigned long state = sink;
  while (steps--) state = next(state);
  sink = state;
}

/* `setting` is the percentage of the work that is done under the lock. */
static void *locking(void *unused) {
  for (long round = 0; round < amount; round++) {
    compute(4000 * (100 - setting));
    pthread_mutex_lock(&lock);
    compute(4000 * setting);
    pthread_mutex_unlock(&lock);
  }
  return NULL;
}

/* `setting` is the percentage of the work that is done before the second thread starts. */
static void *sharing(void *unused) {
  compute(4000 * amount * (100 - setting));
  return NULL;
}

static void *spinning(void *unused) {
  while (!has_ended) continue;
  return NULL;
}

static void with_thread(void *(*other)(void *), void *(*own)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, other, NULL);
  own(NULL);
  has_ended = 1;
  pthread_join(thread, NULL);
}

/* `setting` is the working set in kB. Whatever that is, as much memory is written first. */
static void walk(void) {
  unsigned long state = 1, lines = setting * 1000 / 64, *memory = malloc(1 << 26);
  memset(memory, 1, 1 << 26);
  for (long step = 0; step < amount * 20000; step++) state = next(state + memory[((state >> 32) * lines >> 32) * 8]);
  sink = state;
}

int main(int count, char **words) {
  const char *kind = words[1];
  amount = atol(words[2]), setting = count > 3 ? atol(words[3]) : 0;
  unsigned long state = 1;
  for (size_t at = 0; at < sizeof text; at++) text[at] = "eeettaoinshr  \n."[(state = next(state)) >> 60];
  if (!strcmp(kind, "zlib"))
    for (long round = 0; round < amount; round++) {
      uLongf size = sizeof packed;
      if (compress((Bytef *)packed, &size, (Bytef *)text, 12000) != Z_OK) return 1;
    }
  else if (!strcmp(kind, "bzip2"))
    for (long round = 0; round < amount; round++) {
      unsigned size = sizeof packed;
      if (BZ2_bzBuffToBuffCompress(packed, &size, text, 5000, 1, 0, 0) != BZ_OK) return 1;
    }
  else if (!strcmp(kind, "sleep")) compute(400000 * amount), usleep(setting);
  else if (!strcmp(kind, "threads")) compute(8000 * amount * setting), with_thread(sharing, sharing);
  else if (!strcmp(kind, "lock")) with_thread(locking, locking);
  else if (!strcmp(kind, "spin")) with_thread(spinning, sharing);
  else if (!strcmp(kind, "memory")) walk();
  else return 2;
}
