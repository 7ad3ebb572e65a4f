// What the launcher asked for, through the environment.
#pragma once

namespace synclab::exec {

struct Settings {
  unsigned forced_mode;  // One of the driver's schedule flags, or 0 for the adaptive wait.
  bool slow_polling;
  bool summary;
  bool launches_block;  // CUDA_LAUNCH_BLOCKING
};

Settings settings();

}  // namespace synclab::exec
