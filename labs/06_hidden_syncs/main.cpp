#include "common/child.hpp"
#include "experiments.hpp"

int main(int argc, char** argv) {
  if (const auto status = lab::serve_as_child(argc, argv, lab::interrogate_in_child)) {
    return *status;
  }
  return lab::run_lab(argc, argv, "06_hidden_syncs",
                      "Which calls wait for the GPU unasked, and what happens when nothing does?",
                      [](lab::Lab& lab) {
                        lab::add_census(lab);
                        lab::add_races(lab);
                      });
}
