// Keeps every context in the chosen schedule mode, whatever the program sets.
//
// The adaptive wait needs Yield, and sets it only where its own sleep can follow. A program that
// reads its flags back sees what it had asked for. A forced mode reads back as it is.
#pragma once

#include <optional>

#include "driver.hpp"
#include "synclab/wait/options.hpp"

namespace synclab::exec {

// Lives through a call that may wait. It sets the mode if cuInit came before the hooks did, as from
// a library's constructor, and gives BlockingSync back if the driver turns out not to yield.
class ModeCheck {
 public:
  ModeCheck();
  ~ModeCheck();
  ModeCheck(const ModeCheck&) = delete;
  ModeCheck& operator=(const ModeCheck&) = delete;

 private:
  std::optional<Microseconds> began_;  // Only while the sleep that replaced it is unproven.
};

Result initialize(Real real, Word flags);
Result retain_primary(Real real, Word context, Word device);
Result reset_primary(Real real, Word device);
Result set_primary_flags(Real real, Word device, Word flags);
Result get_primary_state(Real real, Word device, Word flags, Word active);
Result create_context(Real real, Word context, Word flags, Word device);
Result create_context(Real real, Word context, Word parameters, Word flags, Word device);
Result create_context(Real real, Word context, Word parameters, Word count, Word flags,
                      Word device);
Result set_context_flags(Real real, Word flags);
Result get_context_flags(Real real, Word flags);
Result create_event(Real real, Word event, Word flags);
Result set_stream_attribute(Real real, Word stream, Word attribute, Word value);
Result get_stream_attribute(Real real, Word stream, Word attribute, Word value);

// Whether the mode that the program set last was Yield. Its spins then still give up the core.
bool program_yields();

}  // namespace synclab::exec
