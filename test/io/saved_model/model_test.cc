#include <filesystem>

#include "graft/io/checkpoint.h"
#include "graft/io/graph_def.h"
#include "graft/io/saved_model.h"
#include "graft/passes/freeze.h"
#include "helpers/expect.h"
#include "helpers/scratch_folder.h"

namespace graft {
namespace {

std::string Data(std::string_view name) { return Cat(GRAFT_TEST_DATA "/saved_models/", name); }

absl::StatusOr<FreezeResult> FreezeModel(Model& model, const Config& config) {
  return Freeze(model.module, {model.saved_state, model.init_op, model.restore_op}, config);
}

// Whether the Const `node` holds the entry `name` of the folder's checkpoint.
bool Holds(const Model& model, std::string_view node, std::string_view folder,
           std::string_view name, std::string_view slice = {}) {
  const Checkpoint checkpoint = Checkpoint::Open(Data(folder) + "/variables").value();
  return model.module.main().GetNode(node).value()->attr("value").tensor() ==
         checkpoint.Read(name, slice).value();
}

TEST(Model, ASignatureSuppliesTheConfig) {
  for (const char* path : {"module_two_signatures", "module_two_signatures/saved_model.pb"}) {
    ASSERT_OK_AND_ASSIGN(const Model model, LoadModel(Data(path)));
    EXPECT_ERROR(SignatureConfig(model), "decode, encode");
    EXPECT_ERROR(SignatureConfig(model, "recode"), "'recode'", "decode, encode");
    ASSERT_OK_AND_ASSIGN(const Config config, SignatureConfig(model, "decode"));
    ASSERT_EQ(config.feeds.size(), 2);
    EXPECT_EQ(config.feeds[0].tensor, "decode_code:0");
    EXPECT_EQ(config.feeds[0].name, "code");
    EXPECT_EQ(config.feeds[0].type, DataType::kFloat);
    EXPECT_EQ(config.fetches.at(0).tensor, "StatefulPartitionedCall:0");
  }
}

TEST(Model, FreezesSlicedVariables) {
  ASSERT_OK_AND_ASSIGN(Model model, LoadModel(Data("v1_sharded_variables")));
  ASSERT_OK_AND_ASSIGN(const FreezeResult result, FreezeModel(model, *SignatureConfig(model)));
  EXPECT_EQ(result.num_frozen, 5);
  EXPECT_EQ(result.init_op, "");
  EXPECT_TRUE(Holds(model, "table/part_1", "v1_sharded_variables", "table", "10 4 4,3:-"));
}

TEST(Model, TablesAndAssetsHangFromTheInitOp) {
  ASSERT_OK_AND_ASSIGN(Model model, LoadModel(Data("vocabulary_lookup")));
  ASSERT_EQ(model.assets.size(), 1);
  EXPECT_TRUE(std::filesystem::exists(model.assets[0].path));
  ASSERT_OK_AND_ASSIGN(const FreezeResult result, FreezeModel(model, *SignatureConfig(model)));
  EXPECT_EQ(result.init_op, "NoOp");
  EXPECT_TRUE(
      Holds(model, "embedding", "vocabulary_lookup", "embedding/.ATTRIBUTES/VARIABLE_VALUE"));
  const Node& asset = *model.module.main().Find(model.assets[0].node);
  ASSERT_EQ(asset.op(), Op::kPlaceholderWithDefault);
  EXPECT_EQ(asset.input(0).node->attr("value").tensor().GetString(0), model.assets[0].path);
}

TEST(Model, AMetaGraphOrAGraphDefPairsWithACheckpoint) {
  const Config config{.fetches = {{"net/y"}}};
  const std::string meta = Data("v1_ref_variables/model.meta");
  const std::string variables = Data("v1_ref_variables/variables");
  ASSERT_OK_AND_ASSIGN(Model alone, LoadModel(meta));
  const test::ScratchFolder folder;
  ASSERT_OK(SaveGraphDef(alone.module, folder / "graph.pb"));
  EXPECT_ERROR(FreezeModel(alone, config), "checkpoint");
  EXPECT_ERROR(LoadModel(meta, {.checkpoint = folder / "absent"}), "absent.index");

  std::filesystem::copy(variables, folder.path());
  std::filesystem::copy(meta, folder / "variables.meta");
  const std::pair<std::string, std::string> ways[] = {
      {meta, variables}, {folder / "variables.meta", ""}, {folder / "graph.pb", variables}};
  for (const auto& [path, checkpoint] : ways) {
    ASSERT_OK_AND_ASSIGN(Model model, LoadModel(path, {.checkpoint = checkpoint}));
    ASSERT_OK(FreezeModel(model, config));
    const std::string& variable = model.saved_state.at(0).node;
    EXPECT_TRUE(Holds(model, variable, "v1_ref_variables", variable));
  }
}

TEST(Model, AMissingCheckpointShowsOnlyWhenItIsNeeded) {
  const test::ScratchFolder folder;
  std::filesystem::copy(Data("v1_ref_variables/saved_model.pb"), folder.path());
  ASSERT_OK_AND_ASSIGN(Model model, LoadModel(folder.path()));
  EXPECT_ERROR(FreezeModel(model, *SignatureConfig(model)), "variables/variables.index");
}

TEST(Model, WithoutASaverVariablesGoByTheirNames) {
  const test::ScratchFolder folder;
  ASSERT_OK(SaveGraphDef(test::Parse("scalar = VariableV2() {dtype=int64, shape=<>}\n"
                                     "other = VariableV2() {dtype=int64, shape=<>}"),
                         folder / "graph.pb"));
  ASSERT_OK_AND_ASSIGN(const Model model, LoadModel(folder / "graph.pb",
                                                    {.checkpoint = GRAFT_TEST_DATA "/checkpoint"}));
  ASSERT_EQ(model.saved_state.size(), 1);
  EXPECT_EQ(model.saved_state[0].read().value().at(0).GetInteger(0), 7);
}

TEST(Model, ARestoreThatDoesMoreThanCopyIsNotGuessedAt) {
  const test::ScratchFolder folder;
  ASSERT_OK(SaveGraphDef(test::Parse(R"(
    scalar = VariableV2() {dtype=int64, shape=<>}
    names = Const() {value=string<1>['scalar']}
    slices = Const() {value=string<1>['']}
    restore = RestoreV2(names, names, slices) {dtypes=[int64]}
    negated = Neg(restore)
    assign = Assign(scalar, negated))"),
                         folder / "graph.pb"));
  ASSERT_OK_AND_ASSIGN(const Model model, LoadModel(folder / "graph.pb",
                                                    {.checkpoint = GRAFT_TEST_DATA "/checkpoint"}));
  EXPECT_ERROR(model.saved_state.at(0).read(), "'negated'");
}

TEST(Model, ReadsTextAndChoosesByTags) {
  const test::ScratchFolder folder;
  EXPECT_ERROR(LoadModel(folder.path()), "no saved_model.pb");
  folder.Write("saved_model.pbtxt", R"(
    meta_graphs { meta_info_def { tags: 'train' tensorflow_version: '1.15' }
                  graph_def { node { name: 'step' op: 'NoOp' } } }
    meta_graphs {
      meta_info_def { tags: ['serve', 'gpu']
        stripped_op_list { op { name: 'Warp' output_arg { name: 'out' type: DT_HALF } } } }
      graph_def { node { name: 'w' op: 'Warp' } node { name: 'a' op: 'NoOp' } node { name: 'b' op: 'NoOp' } }
      collection_def { key: 'table_initializer' value { node_list { value: ['a', 'b'] } } }
      signature_def { key: 'sparse' value { outputs { key: 'y' value { dtype: DT_HALF coo_sparse {
        values_tensor_name: 'v:0' indices_tensor_name: 'i:0' dense_shape_tensor_name: 's:0' } } } } }
    })");
  EXPECT_ERROR(LoadModel(folder.path()), "'train', 'gpu,serve'");
  ASSERT_OK_AND_ASSIGN(const Model training, LoadModel(folder.path(), {.tags = {"train"}}));
  EXPECT_NE(training.module.main().Find("step"), nullptr);
  EXPECT_ERROR(SignatureConfig(training), "no signatures");

  ASSERT_OK_AND_ASSIGN(const Model serving, LoadModel(folder.path(), {.tags = {"gpu", "serve"}}));
  EXPECT_EQ(serving.init_op, "init_all_tables");
  EXPECT_EQ(serving.module.main().Find("init_all_tables")->is_pinned(), true);
  EXPECT_EQ(serving.module.main().Find("w")->output().dtype(), DataType::kHalf);
  EXPECT_EQ(SignatureConfig(serving).value().fetches.size(), 3);
}

}  // namespace
}  // namespace graft
