#include "experiments.hpp"

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "02_schedule_modes",
                      "Why is a core at 100% while the GPU works, and what does freeing it cost?",
                      [](lab::Lab& lab) {
                        lab::add_modes(lab);
                        lab::add_calls(lab);
                      });
}
