// Reads the command line, and picks the command.
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <span>

#include "absl/strings/str_format.h"
#include "graft/tool.h"
#include "support/strings.h"
#include "tool/command/commands.h"
#include "tool/command/pipeline.h"
#include "tool/model_input/model_flags.h"

namespace graft {
namespace tool {
namespace {

void AddSegmentFlags(CLI::App& command, SegmentFlags& flags) {
  CLI::App& group = *command.add_option_group("For segment and encapsulate");
  CLI::Option* unsupported =
      AddList(group, "--unsupported-ops", flags.unsupported_ops, "Ops to leave out");
  AddList(group, "--supported-ops", flags.supported_ops, "The only ops to take")
      ->excludes(unsupported);
  AddList(group, "--exclude-nodes", flags.excluded_nodes, "Nodes to leave out");
  group.add_option("--min-segment-size", flags.min_size, "Drop smaller segments (default 2)")
      ->type_name("N");
  group.add_option("--max-segments", flags.max_segments, "Keep only the largest")->type_name("N");
  group.add_flag("--connected", flags.connected, "Never join unconnected parts");
  group.add_flag("--implicit-batch", flags.implicit_batch,
                 "A segment's nodes must agree on the batch");
  group.add_option("--max-batch-size", flags.max_batch_size, "The bound of a dynamic batch")
      ->type_name("N");
  group.add_flag("--static-non-batch-dims", flags.static_non_batch_dims,
                 "Leave out nodes with other dynamic dimensions");
}

void AddPipelineFlags(CLI::App& command, PipelineFlags& flags) {
  AddModelFlags(command, flags.input);
  command.add_option("--passes", flags.passes, "The passes to run, in order")->type_name("A,B");
  command.add_flag("--variable-args", flags.variable_args,
                   "init-graph: the config's variables become arguments");
  command.add_flag("--rearrange-case", flags.rearrange_case,
                   "rearrange-args: move the operands of Case too");
  command.add_flag("--xla-form", flags.xla_form, "rearrange-args: functions return no resources");
  command.add_flag("--verify-each", flags.verify_each, "Verify the module around each pass");
  command.add_flag("--dump", flags.dump, "Print the module to standard error after each change");
  AddSegmentFlags(command, flags.segment);
}

void AddOptFlags(CLI::App& command, OptFlags& flags) {
  AddPipelineFlags(command, flags.pipeline);
  command
      .add_option("-o,--output", flags.output,
                  "A GraphDef to write; text for .pbtxt, a picture for .dot")
      ->type_name("FILE");
  command.add_option("--report", flags.report, "Write JSON in place of the summary")
      ->type_name("FILE");
  command.add_flag("--print", flags.print, "Print the module in place of the summary");
  command.add_option("--repeat", flags.repeat, "Do it all N times, and report median times")
      ->option_text("N")
      ->check(CLI::Range(1, 1'000'000));

  CLI::App& group = *command.add_option_group("For -o FILE.dot");
  group
      .add_option("--fold-scopes", flags.picture.fold_scopes,
                  "One box for each name scope of this depth")
      ->type_name("N");
  group.add_flag("--hide-constants", flags.picture.hide_constants, "Leave out Const nodes");
  group.add_option("--focus", flags.picture.focus, "Draw only this node's surroundings")
      ->type_name("NODE");
  group.add_option("--radius", flags.picture.radius, "How many edges far (default 3)")
      ->type_name("N");
}

std::string ListPasses(const ToolExtensions& extensions) {
  std::string text = "Passes:";
  const PassRegistry registry = AllPasses({}, extensions);
  for (const std::shared_ptr<const Pass>& pass : registry.passes()) {
    absl::StrAppendFormat(&text, "\n  %-27s %s", ToAbsl(pass->name()), ToAbsl(pass->description()));
  }
  return text;
}

// The compiler is a program of its own, so that this one never loads LLVM. Returns only on failure.
absl::Status BecomeCompiler(std::span<const char* const> arguments) {
  std::error_code error;
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename("graft-compile");
  std::vector<char*> argv = {const_cast<char*>(program.c_str())};
  for (const char* argument : arguments) argv.push_back(const_cast<char*>(argument));
  argv.push_back(nullptr);
  execv(program.c_str(), argv.data());
  return FailedPrecondition("cannot run ", program, ": ", std::generic_category().message(errno),
                            "; it is built where LLVM 19 is installed, by `cmake/dev.sh build`");
}

}  // namespace
}  // namespace tool

int RunTool(int argc, const char* const* argv, const ToolExtensions& extensions) {
  using namespace tool;
  if (argc > 1 && std::string_view(argv[1]) == "compile")
    return Finish(BecomeCompiler({argv + 2, argv + argc}));

  CLI::App app("Transforms TensorFlow graphs without TensorFlow.", "graft");
  app.set_version_flag("--version", "graft " GRAFT_VERSION);
  app.require_subcommand(1);

  OptFlags opt_flags;
  CLI::App& opt = *app.add_subcommand("opt", "Run passes on a model");
  AddOptFlags(opt, opt_flags);
  opt.footer([&] { return ListPasses(extensions); });

  InspectFlags inspect_flags;
  CLI::App& inspect =
      *app.add_subcommand("inspect", "Show a model's inputs, outputs, ops and weights");
  AddFileFlags(inspect, inspect_flags.input);
  inspect.add_flag("--json", inspect_flags.json, "Print JSON");

  ExplainFlags explain_flags;
  CLI::App& explain = *app.add_subcommand("explain", "Say why an analysis answers as it does");
  explain.require_subcommand(1);
  const auto add_topic = [&](const char* topic, const char* description, const char* subject,
                             const char* subject_description, bool needs_subject) -> CLI::App& {
    CLI::App& command = *explain.add_subcommand(topic, description);
    AddPipelineFlags(command, explain_flags.pipeline);
    command.add_option(subject, explain_flags.name, subject_description)->required(needs_subject);
    return command;
  };
  const CLI::App& constant = add_topic("const", "Why a node must be a compile-time constant",
                                       "NAME", "A node or a feed", true);
  const CLI::App& shape = add_topic("shape", "Where a dimension or a rank became unknown", "TENSOR",
                                    "A tensor, such as x:0", true);
  add_topic("segments", "Why nodes were left out, and which op to support next", "NAME",
            "Explain only this node", false);

  app.add_subcommand("compile", "Compile a model to an object file and a header");

  if (const std::optional<int> status = ParseFlags(app, argc, argv)) return *status;
  if (opt.parsed()) return Finish(Opt(opt_flags, extensions));
  if (inspect.parsed()) return Finish(Inspect(inspect_flags, extensions));
  if (constant.parsed()) return Finish(ExplainConst(explain_flags, extensions));
  if (shape.parsed()) return Finish(tool::ExplainShape(explain_flags, extensions));
  return Finish(ExplainSegments(explain_flags, extensions));
}

}  // namespace graft
