#define ANKERL_NANOBENCH_IMPLEMENT
#include <nanobench.h>

#include <chrono>
#include <iostream>
#include <thread>

static void nap(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

int main() {
  using namespace ankerl::nanobench;
  Bench plain, sized;
  plain.epochs(3).run("nap", [] { nap(1); }).run("nap", [] { nap(2); }).run("removed", [] {});
  plain.render(templates::json(), std::cout);
  sized.epochs(3).title("copy").relative(true).unit("byte").batch(1000);
  for (int n : {1, 2}) sized.complexityN(n).run("a | b", [=] { nap(n); });
  sized.render(templates::json(), std::cout);
}
