#include "common/watchdog.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace lab {
namespace {

std::array<char, 512> last_words;

void expire(int /*signal*/) {
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, last_words.data(), std::strlen(last_words.data()));
  _exit(1);
}

}  // namespace

Watchdog::Watchdog(const std::string& what, std::chrono::seconds limit) {
  const std::string message = what + " did not finish in " + std::to_string(limit.count()) +
                              " s, and was stopped. Check that nvidia-smi shows an idle GPU.\n";
  last_words.at(message.copy(last_words.data(), last_words.size() - 1)) = '\0';
  std::signal(SIGALRM, expire);
  alarm(static_cast<unsigned>(limit.count()));
}

Watchdog::~Watchdog() { alarm(0); }

}  // namespace lab
