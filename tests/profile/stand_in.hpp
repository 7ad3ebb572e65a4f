// A stand-in for CUPTI and for the driver behind it, with a GPU whose kernels are only lengths.
#pragma once

extern "C" {
// As cuInit does, this loads what CUDA_INJECTION64_PATH names.
void stand_in_init();
void stand_in_launch(long microseconds);
void stand_in_launch_graph(long microseconds);
void stand_in_synchronize();
// From now on a wait spins, as the driver's do. Until then it sleeps, which costs a test less.
void stand_in_spin();
void stand_in_copy(long bytes);
void stand_in_free();
// Whether the GPU is still busy.
int stand_in_query();
// These are the calls for a per-thread default stream, so 0 and 2 both name the thread's own. The
// first two fail with `result`, unless it is 0.
void stand_in_begin_capture(long stream, int result);
void stand_in_end_capture(long stream, int result);
void stand_in_synchronize_stream(long stream);
void stand_in_destroy_stream(long stream);
void stand_in_load_at_next_launch();
// As a kernel that has failed makes every later call fail.
void stand_in_fail(int error);
// A launch that the runtime refuses, before it reaches the driver.
void stand_in_refuse_launch(int error);
// cuProfilerStart, or with 0 cuProfilerStop.
void stand_in_profile(int on);
// These go through NVTX's own headers. The last gives a whole range, by a registered name.
void stand_in_push_range(const char* name);
void stand_in_pop_range();
void stand_in_registered_range(const char* name);
// For want of a buffer.
int stand_in_lost_records();

// What another profiler would do. The first gives CUPTI's answer.
int stand_in_subscribe();
void stand_in_take_records();
int stand_in_is_tracing();
}
