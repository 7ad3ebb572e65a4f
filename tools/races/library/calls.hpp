// Which of the driver's calls are watched, and what is done before and after each.
#pragma once

#include "driver.hpp"

namespace synclab::races {

// Both sites of a call of the driver's.
void on_driver_call(Sanitizer_CallbackId id, const Sanitizer_CallbackData& data);

}  // namespace synclab::races
