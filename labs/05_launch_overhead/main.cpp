#include "common/child.hpp"
#include "experiments.hpp"

int main(int argc, char** argv) {
  if (const auto status = lab::serve_as_child(argc, argv, lab::depth_in_child)) {
    return *status;
  }
  return lab::run_lab(argc, argv, "05_launch_overhead",
                      "What does a launch cost, and when does that start to matter?",
                      [](lab::Lab& lab) {
                        lab::add_splitting(lab);
                        lab::add_one_launch(lab);
                        lab::add_queue(lab);
                        lab::add_rest(lab);
                      });
}
