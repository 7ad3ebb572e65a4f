#include "experiments.hpp"

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "08_wait_for_any",
                      "How do you keep several streams busy, without keeping a core busy too?",
                      [](lab::Lab& lab) {
                        lab::add_dispatch(lab);
                        lab::add_overlap(lab);
                      });
}
