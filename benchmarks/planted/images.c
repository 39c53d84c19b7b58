/* images ROUNDS: draws a picture, and puts it through stb's codecs. It prints a checksum of all that they make. */
#define STBI_NO_SIMD
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#define STB_DXT_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#include <string.h>

#include "stb/stb_dxt.h"
#include "stb/stb_image.h"
#include "stb/stb_image_write.h"
#include "stb/stb_perlin.h"

enum { SIDE = 128 };
static unsigned char picture[SIDE * SIDE * 4], file[1 << 18];
static int size;
static unsigned long sum;

static void append(void *unused, void *bytes, int count) { memcpy(file + size, bytes, count), size += count; }

static void add_up(const unsigned char *bytes, int count) {
  for (int at = 0; at < count; at += 7) sum = sum * 31 + bytes[at];
}

static void decode(int times) {
  for (int width, height, channels; times--;) {
    unsigned char *pixels = stbi_load_from_memory(file, size, &width, &height, &channels, 4);
    add_up(pixels, sizeof picture), free(pixels);
  }
  add_up(file, size), size = 0;
}

int main(int count, char **words) {
  for (int rounds = atoi(words[1]); rounds--;) {
    for (int at = 0; at < sizeof picture; at += 2)
      picture[at] = 128 + 100 * stb_perlin_noise3(at / 4 % SIDE / 9.f, at / 4 / SIDE / 9.f, at % 4, 0, 0, 0);
    stbi_write_jpg_to_func(append, NULL, SIDE, SIDE, 4, picture, 80), decode(12);
    stbi_write_png_to_func(append, NULL, SIDE, SIDE, 4, picture, SIDE * 4), decode(1);
    for (int at = 0; at < sizeof picture; at += 64) stb_compress_dxt_block(file, picture + at, 1, 2), add_up(file, 16);
  }
  printf("%lu\n", sum);
}
