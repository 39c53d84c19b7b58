#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdio>

static void Manual(benchmark::State& state, double seconds) {
  for (auto _ : state) state.SetIterationTime(seconds);
}

static benchmark::internal::Benchmark* Add(const char* name, double seconds) {
  return benchmark::RegisterBenchmark(name, Manual, seconds)->UseManualTime()->Iterations(1);
}

int main(int argc, char** argv) {
  std::puts("Acme {\"version\": 1} [starting]");
  benchmark::Initialize(&argc, argv);
  Add("twice", 0.001)->Unit(benchmark::kMillisecond);
  Add("twice", 0.002)->Unit(benchmark::kMicrosecond);
  Add("endless", INFINITY);
  Add("summary", 0.003)->Repetitions(2)->ReportAggregatesOnly();
  benchmark::RegisterBenchmark("broken", [](benchmark::State& state) { state.SkipWithError("no GPU"); });
#ifdef CAN_SKIP
  benchmark::RegisterBenchmark("absent", [](benchmark::State& state) { state.SkipWithMessage("no AVX"); });
#endif
  benchmark::RegisterBenchmark("noisy", [](benchmark::State& state) {
    if (std::getenv("NOISY")) std::puts("in the middle");
    state.counters["ratio"] = NAN;
    Manual(state, 0.004);
  })->UseManualTime()->Iterations(1);
  benchmark::RunSpecifiedBenchmarks();
  std::puts("done }");
}
