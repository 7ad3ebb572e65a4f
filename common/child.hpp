// What happens only once in a process has to be sampled in fresh ones. The lab runs itself with
// --child and a few numbers, and the child answers with a few numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lab {

using ChildWork = std::vector<double> (*)(const std::vector<int>& arguments);

// Throws Skip if no second process can use the GPU.
std::vector<double> ask_child(const std::vector<int>& arguments = {});
// With a `variable` of the lab's own choosing set, in the form NAME=value.
std::vector<double> ask_child(const std::vector<int>& arguments, const std::string& variable);

// For the top of main. If this process is such a child, does `work` and returns the exit status.
std::optional<int> serve_as_child(int argc, char** argv, ChildWork work) noexcept;

}  // namespace lab
