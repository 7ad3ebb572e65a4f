#include "experiments.hpp"

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "12_fewer_launches",
                      "Many small kernels, or one long one: which is faster on real work?",
                      [](lab::Lab& lab) {
                        lab::add_chain(lab);
                        lab::add_loop(lab);
                        lab::add_round_trip(lab);
                        lab::add_copies(lab);
                      });
}
