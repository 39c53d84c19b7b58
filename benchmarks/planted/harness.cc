// A Google Benchmark of bzip2's library. An iteration compresses AMOUNT blocks.
#include <benchmark/benchmark.h>
#include <bzlib.h>

#include <cstdlib>
#include <random>
#include <string>

static void compress(benchmark::State &state) {
  std::minstd_rand chance;
  std::string text(200, ' '), packed(1000, ' ');
  for (char &letter : text) letter = "eeettaoinshr  \n."[chance() % 16];
  const long amount = std::atol(std::getenv("AMOUNT"));
  for (auto _ : state)
    for (long block = 0; block < amount; block++) {
      unsigned size = packed.size();
      if (BZ2_bzBuffToBuffCompress(packed.data(), &size, text.data(), text.size(), 1, 0, 0) != BZ_OK) std::abort();
    }
}
BENCHMARK(compress);
BENCHMARK_MAIN();
