// A program for the stand-in. Its argument is the number of threads, or "brief".
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "stand_in.hpp"

__attribute__((noinline)) void solve(int steps) {
  for (int step = 0; step < steps; ++step) {
    stand_in_launch(200);
    stand_in_synchronize();  // WAITS
  }
}

int main(int /*count*/, char** words) {
  stand_in_init();
  if (std::string(words[1]) == "brief") {
    solve(5);
  }
  std::vector<std::thread> threads(std::strtoul(words[1], nullptr, 10));
  for (std::thread& thread : threads) {
    thread = std::thread(solve, 100);
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
}
