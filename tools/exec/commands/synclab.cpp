// The `synclab` command that pip installs. It notes which signals are ignored, which Python would
// forget, and becomes the script beside it. python/synclab/exec/inherited.py reads the note.
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "strings.hpp"

int main(int /*argc*/, char** argv) {
  unsigned ignored = 0;
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    ignored |= action.sa_handler == SIG_IGN ? 1U << static_cast<unsigned>(number - 1) : 0;
  }
  std::array<char, 32> note{};
  std::snprintf(note.data(), note.size(), "%d:%x", getpid(), ignored);
  setenv("SYNCLAB_IGNORED_SIGNALS", note.data(), 1);

  const char* script = joined(own_folder(), "/synclab-python");
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): passing them on is its job.
  execv(script, argv);
  std::perror(script);
  return 127;
}
