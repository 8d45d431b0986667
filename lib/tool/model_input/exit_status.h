// How a command's Status becomes a message and an exit status.
#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace graft::tool {

inline constexpr int kRefused = 1;
inline constexpr int kWrongUsage = 2;

// Marks an error as a mistake in the command line rather than in a file.
absl::Status AsWrongUsage(absl::Status status);

// Prints an error to standard error, and returns the exit status.
int Finish(const absl::Status& status);

void PrintNote(std::string_view note);

}  // namespace graft::tool
