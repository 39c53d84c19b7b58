#ifdef VERSION_2
#define CATCH_CONFIG_MAIN
#define CATCH_CONFIG_ENABLE_BENCHMARKING
#include <catch2/catch.hpp>
#else
#include <catch2/catch_all.hpp>
#endif

#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <thread>

static void nap(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }
static int banner = std::puts("Acme <starting>");

TEST_CASE("naps") {
  SECTION("short") { BENCHMARK("a < b") { nap(1); }; }
  SECTION("long") { BENCHMARK("a < b") { nap(2); }; }
}

TEST_CASE("generated") {
  int ms = GENERATE(1, 2);
  BENCHMARK("nap") { nap(ms); };
}

TEST_CASE("throws") {
  BENCHMARK("nap") { throw std::runtime_error("no GPU"); };
}

TEST_CASE("wrong") {
  BENCHMARK("nap") { nap(1); };
  CHECK(banner == -5);
}

TEST_CASE("no benchmark") { CHECK(true); }

#ifndef VERSION_2
TEST_CASE("absent") { SKIP("no AVX"); }
#endif
