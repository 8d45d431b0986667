// `graft compile`, run as a user runs it.
#include <filesystem>

#include "compile/helpers/linked_code.h"
#include "helpers/expect.h"
#include "helpers/scratch_folder.h"

namespace graft::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class CompileCommand : public testing::Test {
 protected:
  Finished Compile(std::string_view model, std::vector<std::string> flags,
                   const std::string& header = "model.h") {
    flags.insert(flags.begin(), {GRAFT_TEST_TOOL, "compile", Cat(GRAFT_TEST_DATA "/", model),
                                 "--out-object", "model.o", "--out-header", header});
    return RunProgram(folder_.path(), flags);
  }
  std::string Contents(const std::string& file) {
    return RunProgram(folder_.path(), {"cat", file}).output;
  }

  ScratchFolder folder_;
};

constexpr std::string_view kSavedModel = "saved_models/module_two_signatures";

TEST_F(CompileCommand, FreezesASavedModelAndIsSilent) {
  const Finished finished = Compile(kSavedModel, {"--signature", "decode", "--feed",
                                                  "decode_code=[2,3]", "--entry-point", "net"});
  EXPECT_EQ(finished.exit_status, 0);
  EXPECT_EQ(finished.output, "");
  EXPECT_THAT(Contents("model.h"), AllOf(HasSubstr("net_NUM_ARGS 2"), HasSubstr("float[2, 12]"),
                                         HasSubstr("arg_gain()"), HasSubstr("class NetModel")));
  EXPECT_OK(LinkedCode::Link(Contents("model.o"), "net", 0));
}

TEST_F(CompileCommand, MakesAnArgumentOfAVariableThatChanges) {
  const Finished finished =
      Compile(kSavedModel, {"--signature", "encode", "--feed", "encode_x=[1,12]"});
  EXPECT_EQ(finished.exit_status, 0);
  EXPECT_THAT(finished.output, HasSubstr("changes the variable 'calls'"));
  EXPECT_THAT(Contents("model.h"), HasSubstr("int64[], updated in place"));
}

TEST_F(CompileCommand, LeavesOldFilesAloneWhenItRefuses) {
  folder_.Write("model.o", "old");
  const Finished finished = Compile(kSavedModel, {"--signature", "decode"});
  EXPECT_EQ(finished.exit_status, 1);
  EXPECT_THAT(finished.output, HasSubstr("argument 'code': its shape is [?, 3]"));
  EXPECT_EQ(Contents("model.o"), "old");
  EXPECT_FALSE(std::filesystem::exists(folder_ / "model.h"));
}

TEST_F(CompileCommand, LeavesTheOldObjectIfItCannotWriteTheHeader) {
  folder_.Write("model.o", "old");
  const Finished finished = Compile(
      kSavedModel, {"--signature", "decode", "--feed", "decode_code=[2,3]"}, "absent/model.h");
  EXPECT_EQ(finished.exit_status, 1);
  EXPECT_THAT(finished.output, HasSubstr("cannot write absent/model.h"));
  EXPECT_EQ(Contents("model.o"), "old");
}

TEST_F(CompileCommand, TellsWrongUsageFromABadModel) {
  EXPECT_EQ(Compile("missing.pb", {"--fetch", "y"}).exit_status, 1);
  EXPECT_EQ(Compile("missing.pb", {"--entry-point", "not a name"}).exit_status, 2);
  EXPECT_EQ(Compile("graphs/mlp.pb", {}).exit_status, 2);
  EXPECT_EQ(Compile("graphs/mlp.pb", {"--no-such-flag"}).exit_status, 2);
}

}  // namespace
}  // namespace graft::test
