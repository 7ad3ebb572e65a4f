// What a lab writes under --benchmark_out. docs/format.md describes these files.
#pragma once

#include <filesystem>

#include "common/experiment.hpp"
#include "common/json_file.hpp"

namespace lab {

bool can_write(const std::filesystem::path& json);

// Throws BadUsage if writing the results would replace a file that no lab wrote.
void refuse_foreign_files(const std::filesystem::path& json);

// Writes NAME.samples.csv and NAME.timelines.csv, where there is any such data, and then NAME.json.
void write_results(const std::filesystem::path& json, JsonFile& rows,
                   const std::deque<Experiment>& experiments);

}  // namespace lab
