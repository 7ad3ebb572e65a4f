// A notebook's cells have no files. Only the interpreter knows their numbers and their text.
#pragma once

namespace synclab::profiler {

// If this description of a stack names a cell, the interpreter is asked to write the cells to
// PID.cells, beside the shared counters, as soon as it runs Python again.
void note_files_in(const char* description);

}  // namespace synclab::profiler
