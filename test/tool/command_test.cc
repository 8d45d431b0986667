#include <filesystem>

#include "absl/strings/str_split.h"
#include "graft/io/file.h"
#include "graft/tool.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kFivePasses =
    "init-graph,rearrange-args,refine-shapes,const-analysis,segment";

class CommandTest : public testing::Test {
 protected:
  void SetUp() override {
    const std::filesystem::path examples =
        std::filesystem::path(GRAFT_TEST_DATA) / "../../docs/examples";
    std::string folder = testing::TempDir() + "graft_command_XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    std::filesystem::current_path(folder);
    std::filesystem::copy(examples / "classifier.pbtxt", "model.pbtxt");
    std::filesystem::copy(examples / "classifier.config.pbtxt", "config.pbtxt");
  }

  void TearDown() override {
    const std::filesystem::path folder = std::filesystem::current_path();
    std::filesystem::current_path(testing::TempDir());
    std::filesystem::remove_all(folder);
  }

  // Returns the exit status.
  template <typename... Parts>
  int Graft(const Parts&... parts) {
    const std::vector<std::string> words =
        absl::StrSplit(Cat("graft ", parts...), ' ', absl::SkipEmpty());
    std::vector<const char*> argv;
    argv.reserve(words.size());
    for (const std::string& word : words) argv.push_back(word.c_str());
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int status = RunTool(static_cast<int>(argv.size()), argv.data());
    out_ = testing::internal::GetCapturedStdout();
    err_ = testing::internal::GetCapturedStderr();
    return status;
  }

  static std::string Contents(const std::string& path) {
    return std::string(ReadFile(path).value().bytes);
  }

  std::string out_;
  std::string err_;
};

TEST_F(CommandTest, SummarisesEachPass) {
  ASSERT_EQ(
      Graft("opt model.pbtxt --config config.pbtxt --unsupported-ops Erf --passes ", kFivePasses),
      0)
      << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("14 nodes"), HasSubstr("probabilities:0 is [batch, 10]"),
                          HasSubstr("among them top_count:0"), HasSubstr("2 segments")));
  EXPECT_EQ(err_, "");
}

TEST_F(CommandTest, ReportsOnTheFinalGraph) {
  ASSERT_EQ(Graft("opt model.pbtxt --config config.pbtxt --repeat 2 --report r.json "
                  "--passes refine-shapes,const-analysis,init-graph,refine-shapes"),
            0)
      << err_;
  EXPECT_EQ(out_, "");
  EXPECT_THAT(Contents("r.json"),
              AllOf(HasSubstr(R"("_arg_0":"_Arg")"), HasSubstr(R"("flat:0":["batch",64])"),
                    HasSubstr(R"("const_args":[1])"), HasSubstr(R"("timings_ms":{"load":)"),
                    Not(HasSubstr("loss")), Not(HasSubstr("segments"))));
}

TEST_F(CommandTest, FlagsStandInForAConfigOrAmendOne) {
  ASSERT_EQ(Graft("opt --feed image:0=float[n,8,8] --fetch logits model.pbtxt --passes "
                  "init-graph,refine-shapes"),
            0)
      << err_;
  EXPECT_THAT(out_, HasSubstr("logits:0 is [n, 10]"));
  ASSERT_EQ(Graft("opt model.pbtxt --config config.pbtxt --feed image=[5,8,8] --passes "
                  "init-graph,refine-shapes"),
            0)
      << err_;
  EXPECT_THAT(out_, HasSubstr("probabilities:0 is [5, 10]"));
}

TEST_F(CommandTest, WritesOverItsInputAndDrawsPictures) {
  ASSERT_EQ(
      Graft("opt model.pbtxt --feed image --fetch gate --passes prune,write-shapes -o model.pbtxt"),
      0)
      << err_;
  EXPECT_THAT(Contents("model.pbtxt"), AllOf(HasSubstr("_output_shapes"), Not(HasSubstr("loss"))));
  ASSERT_EQ(Graft("opt model.pbtxt --passes segment -o picture.dot"), 0) << err_;
  EXPECT_THAT(Contents("picture.dot"), HasSubstr("subgraph cluster"));
}

TEST_F(CommandTest, DoesNotFoldThroughTheInputOfASignature) {
  ASSERT_OK(WriteFileAtomically("saved_model.pbtxt", R"(
    meta_graphs {
      graph_def {
        node {
          name: "k" op: "Const"
          attr { key: "dtype" value { type: DT_INT32 } }
          attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 2 } } }
        }
        node { name: "y" op: "Neg" input: "k" attr { key: "T" value { type: DT_INT32 } } }
      }
      signature_def {
        key: "serving_default"
        value { inputs { key: "k" value { name: "k:0" } } outputs { key: "y" value { name: "y:0" } } }
      }
    })"));
  for (const std::string_view flags : {"fold-constants", "prune,fold-constants --fetch y"}) {
    ASSERT_EQ(Graft("opt . --print --passes ", flags), 0) << err_;
    EXPECT_THAT(out_, HasSubstr("y = Neg(k)"));
  }
}

TEST_F(CommandTest, ExplainsItsAnswers) {
  ASSERT_EQ(Graft("explain const model.pbtxt top_count --config config.pbtxt"), 0) << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("must be a compile-time constant"), HasSubstr("TopKV2")));
  ASSERT_EQ(Graft("explain const model.pbtxt image"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("need not be"));
  ASSERT_EQ(Graft("explain shape model.pbtxt top:1"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("'image'"));
  ASSERT_EQ(Graft("explain segments model.pbtxt --unsupported-ops Erf"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("Erf"));
}

TEST_F(CommandTest, InspectsAModel) {
  ASSERT_EQ(Graft("inspect model.pbtxt"), 0) << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("top_count:0"), HasSubstr("loss:0"), HasSubstr("Placeholder")));
  ASSERT_EQ(Graft("inspect model.pbtxt --json"), 0) << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr(R"({"tensor":"top_count:0","dtype":"int32","shape":[]})"),
                          HasSubstr(R"("variable_bytes":2560)")));
}

TEST_F(CommandTest, TellsWrongUsageFromRefusedInput) {
  const std::tuple<std::string_view, int, std::string_view> cases[] = {
      {"", 2, "subcommand"},
      {"opt", 2, "MODEL"},
      {"opt model.pbtxt --frobnicate", 2, "--frobnicate"},
      {"opt model.pbtxt --repeat 0", 2, "--repeat"},
      {"opt model.pbtxt --passes refine_shape", 2, "did you mean 'refine-shapes'"},
      {"opt model.pbtxt --passes init-graph", 2, "--config"},
      {"opt model.pbtxt --feed image=float[ --fetch top", 2, "x:0=float[batch,784]"},
      {"opt absent.pb", 1, "absent.pb"},
      {"opt model.pbtxt -o absent/out.pb", 1, "absent/out.pb"},
      {"opt model.pbtxt --fetch top --passes init-graph -o out.pb", 1,
       "model.pbtxt: init-graph: the fetches need"},
      {"explain shape model.pbtxt logit", 1, "did you mean 'logits'"},
  };
  for (const auto& [arguments, status, message] : cases) {
    EXPECT_EQ(Graft(arguments), status) << arguments;
    EXPECT_THAT(err_, HasSubstr(std::string(message))) << arguments;
  }
  EXPECT_FALSE(std::filesystem::exists("out.pb"));
}

TEST_F(CommandTest, HelpListsThePasses) {
  EXPECT_EQ(Graft("opt --help"), 0);
  EXPECT_THAT(out_, AllOf(HasSubstr("--unsupported-ops"), HasSubstr("fold-constants")));
  EXPECT_EQ(Graft("--version"), 0);
  EXPECT_THAT(out_, testing::StartsWith("graft 0."));
}

}  // namespace
}  // namespace graft
