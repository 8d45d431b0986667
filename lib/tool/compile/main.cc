// The flags of `graft compile`.
#include "tool/compile/compile_command.h"
#include "tool/model_input/model_flags.h"

int main(int argc, char** argv) {
  graft::tool::CompileFlags flags;
  CLI::App app("Compiles a model to an object file and a header.", "graft compile");
  graft::tool::AddModelFlags(app, flags.input);
  app.add_option("--out-object", flags.object_path, "The object file to write")
      ->type_name("FILE")
      ->required();
  app.add_option("--out-header", flags.header_path, "The header to write, for C and C++")
      ->type_name("FILE")
      ->required();
  app.add_option("--entry-point", flags.options.entry_point, "The name of the function")
      ->type_name("NAME")
      ->capture_default_str();
  app.add_option("--class-name", flags.class_name, "The header's C++ class, such as vision::Net")
      ->type_name("NAME");
  app.add_option("--target-triple", flags.options.target_triple,
                 "Such as aarch64-linux-gnu; by default this machine's")
      ->type_name("TRIPLE");
  app.add_option("--target-cpu", flags.options.cpu,
                 "Such as x86-64-v3; by default this machine's, or the triple's baseline")
      ->type_name("CPU");
  app.add_option("--target-features", flags.options.features, "On top of the CPU's: +avx2,-avx512f")
      ->type_name("LIST");

  if (const std::optional<int> status = graft::tool::ParseFlags(app, argc, argv)) return *status;
  return graft::tool::Finish(graft::tool::Compile(flags));
}
