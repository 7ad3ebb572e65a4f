#pragma once

#include "jobs.hpp"

namespace lab {

// Each hands out all the jobs, and returns when all are done.
void round_robin(Jobs& jobs);
void sync_in_turn(Jobs& jobs);
void polling(Jobs& jobs);
void sleepy_polling(Jobs& jobs);
void thread_each(Jobs& jobs);
void host_functions(Jobs& jobs);
void epoll_eventfds(Jobs& jobs);
void adaptive(Jobs& jobs);

}  // namespace lab
