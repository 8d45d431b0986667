// The flags that every command takes. Inline, so that each program compiles CLI11 only once.
#pragma once

#include "CLI/CLI.hpp"
#include "tool/model_input/exit_status.h"
#include "tool/model_input/model_input.h"

namespace graft::tool {

inline CLI::Option* AddRepeatable(CLI::App& command, const std::string& name,
                                  std::vector<std::string>& values,
                                  const std::string& description) {
  return command.add_option(name, values, description)->allow_extra_args(false);
}

inline CLI::Option* AddList(CLI::App& command, const std::string& name,
                            std::vector<std::string>& values, const std::string& description) {
  return AddRepeatable(command, name, values, description)->type_name("A,B")->delimiter(',');
}

// What it takes to load the model.
inline void AddFileFlags(CLI::App& command, ModelFlags& flags) {
  command
      .add_option("MODEL", flags.model, "A GraphDef (binary or text), MetaGraphDef or SavedModel")
      ->required();
  AddList(command, "--tags", flags.tags, "Which graph of a SavedModel");
  command.add_option("--checkpoint", flags.checkpoint, "The checkpoint of a MetaGraphDef")
      ->type_name("PREFIX");
  AddRepeatable(command, "--op-defs", flags.op_defs, "An OpList of custom ops; repeatable")
      ->type_name("FILE");
}

// Those, and where to feed and fetch it.
inline void AddModelFlags(CLI::App& command, ModelFlags& flags) {
  AddFileFlags(command, flags);
  CLI::Option* config =
      command.add_option("--config", flags.config, "A tf2xla.Config: feeds and fetches")
          ->type_name("FILE");
  command.add_option("--signature", flags.signature, "The signature that gives feeds and fetches")
      ->type_name("NAME")
      ->excludes(config);
  AddRepeatable(command, "--feed", flags.feeds,
                "A feed, such as 'x:0=float[batch,784]'; repeatable")
      ->type_name("FEED");
  AddList(command, "--fetch", flags.fetches, "Tensors to compute; repeatable");
}

// Null if the command should go on; otherwise its exit status, after help or a message.
inline std::optional<int> ParseFlags(CLI::App& app, int argc, const char* const* argv) {
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
}

}  // namespace graft::tool
