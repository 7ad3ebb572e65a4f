#include "experiments.hpp"

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "05_launch_overhead",
                      "What does a launch cost, and when does that start to matter?",
                      [](lab::Lab& lab) {
                        lab::add_splitting(lab);
                        lab::add_one_launch(lab);
                      });
}
