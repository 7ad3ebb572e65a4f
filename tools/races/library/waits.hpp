// The calls that make order: events, waits, queries, host functions and flags in memory.
#pragma once

#include "driver.hpp"

namespace synclab::races {

void after_event_record(Call& call);
void before_event_destroy(Call& call);
void after_stream_wait(Call& call);
void after_context_record(Call& call);
void after_context_wait(Call& call);

// A wait or a query notes what it is for as it begins, and the host knows that if it succeeds.
void before_stream_sync(Call& call);
void before_event_sync(Call& call);
void before_elapsed_time(Call& call);
void before_context_sync(Call& call);
void after_sync(Call& call);
void after_query(Call& call);
inline thread_local bool query_is_ignored = false;

void before_host_function(Call& call);
void after_failed_host_function(Call& call);

void after_value_call(Call& call);
void after_value_batch(Call& call);

}  // namespace synclab::races
