#include "common/child.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <span>
#include <string>

#include "common/error.hpp"
#include "common/watchdog.hpp"

namespace lab {
namespace {

constexpr std::string_view kChildFlag = "--child";

}  // namespace

std::vector<double> ask_child(const std::vector<int>& arguments) {
  return ask_child(arguments, "");
}

std::vector<double> ask_child(const std::vector<int>& arguments, const std::string& variable) {
  std::string command = "exec env " + variable + " /proc/" + std::to_string(getpid()) + "/exe " +
                        std::string(kChildFlag);
  for (const int argument : arguments) {
    command.append(" ").append(std::to_string(argument));
  }
  // NOLINTNEXTLINE(bugprone-command-processor): the command holds nothing but words of our own.
  FILE* child = popen(command.c_str(), "r");
  require(child != nullptr, "could not start a child process");
  std::vector<double> answer(16);
  answer.resize(std::fread(answer.data(), sizeof(double), answer.size(), child));
  const int status = pclose(child);
  if (WIFEXITED(status) && WEXITSTATUS(status) == kNoGpu) {
    throw Skip("a second process cannot use this GPU: it is in exclusive mode, or short of memory");
  }
  require(status == 0, "a child process failed. Its message is on standard error.");
  return answer;
}

std::optional<int> serve_as_child(int argc, char** argv, ChildWork work) noexcept {
  if (argc < 2 || argv[1] != kChildFlag) {
    return std::nullopt;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // Also where the lab was started by hand, and is killed.
  try {
    const Watchdog watchdog("a child process", std::chrono::seconds(30));
    std::vector<int> arguments;
    for (const char* argument : std::span(argv, argc).subspan(2)) {
      arguments.push_back(std::stoi(argument));
    }
    if (cudaFree(nullptr) != cudaSuccess) {
      return kNoGpu;
    }
    const std::vector<double> answer = work(arguments);
    return std::fwrite(answer.data(), sizeof(double), answer.size(), stdout) == answer.size() ? 0
                                                                                              : 1;
  } catch (const OutOfMemory&) {
    return kNoGpu;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace lab
