// What a Module owns. It is held by pointer, so that its graphs survive a move of the Module.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "graft/ir/module.h"
#include "ir/operation_pool.h"
#include "support/arena.h"
#include "support/strings.h"

namespace graft {

struct ModuleState {
  // One copy of each device string, so that a node holds only a pointer.
  const std::string_view* InternDevice(std::string_view device);

  Module* owner = nullptr;
  std::vector<std::shared_ptr<const void>> kept_alive;
  OpRegistry custom_ops;
  ModuleInfo info;
  Arena arena;
  Arena text;  // Names lie apart, since most walks over a graph read none.
  OperationPool operations{arena};
  TextMap<const std::string_view*> devices;
  const std::string_view* last_device = nullptr;

  std::unique_ptr<Graph> main;
  std::vector<std::unique_ptr<Function>> owned_functions;  // Removed ones too.
  std::vector<const Function*> functions;
  TextMap<const Function*> functions_by_name;
  int64_t last_function_suffix = 0;
  uint64_t edit_count = 0;

  // Held while a const module builds a function's body, the only time that it allocates.
  std::mutex instantiating;
};

}  // namespace graft
