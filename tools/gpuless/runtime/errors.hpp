// Errors: the last of each thread, why a call was refused, and whether the program noticed.
#pragma once

#include <optional>

#include "device.hpp"

namespace gpuless {

cudaError_t& last_error();

// Ends the body with `error`. The report gives the cause, if the error is ignored or the program
// fails.
[[noreturn]] void refuse(cudaError_t error, const std::string& cause,
                         std::vector<Mention> related = {});

// The current call is about to fail, and this is the whole report for that.
void explain_error(const Problem& problem);

// Reports a misuse at once, and ends the body with cudaErrorInvalidValue.
[[noreturn]] void refuse_misuse(const Problem& problem);

// `reset` is the call of cudaDeviceReset that destroyed a stream or an event, if one has.
void refuse_if_reset(const char* what, std::optional<Site> reset);

// The rest take the lock.

// The thread's last call gave this error, and nothing looked at it. cudaGetLastError() still may.
void leave_unchecked(cudaError_t error);
void report_unchecked_errors();

// A refusal that the program looked at explains a failure, and is no fault in a program that goes
// on to succeed.
void report_checked_errors(bool has_failed);

}  // namespace gpuless
