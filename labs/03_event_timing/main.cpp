#include "common/child.hpp"
#include "experiments.hpp"

int main(int argc, char** argv) {
  if (const auto status = lab::serve_as_child(argc, argv, lab::first_and_later_reading)) {
    return *status;
  }
  return lab::run_lab(argc, argv, "03_event_timing",
                      "How long did the kernel take, and what do two events really measure?",
                      [](lab::Lab& lab) {
                        lab::add_methods(lab);
                        lab::add_cold_launch(lab);
                        lab::add_pitfalls(lab);
                        lab::add_thread_e(lab);
                      });
}
