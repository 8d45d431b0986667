// TensorFlow 2.19 wrote the checkpoint that these read.
#include "graft/io/checkpoint.h"

#include <filesystem>

#include "graft/io/file.h"
#include "helpers/expect.h"
#include "helpers/scratch_folder.h"

namespace graft {
namespace {

constexpr char kFolder[] = GRAFT_TEST_DATA "/checkpoint";
constexpr char kData[] = "kinds.data-00000-of-00001";

TEST(Checkpoint, IsFoundByPrefixFileOrFolder) {
  for (const char* name : {"kinds", "kinds.index", kData, ""}) {
    ASSERT_OK_AND_ASSIGN(const Checkpoint checkpoint, Checkpoint::Open(Cat(kFolder, "/", name)));
    EXPECT_THAT(checkpoint.Names(),
                testing::ElementsAre("flags", "grid", "half", "names", "none", "scalar", "words"));
  }
  const test::ScratchFolder folder;
  EXPECT_ERROR(Checkpoint::Open(folder.path()), "no checkpoint");
  EXPECT_ERROR(Checkpoint::Open(folder / "step"), "step.index");
  folder.Write("step-1.index", "");
  folder.Write("step-2.index", "");
  EXPECT_ERROR(Checkpoint::Open(folder.path()), "step-1", "step-2");
}

// "grid" is 0 to 199 in two rows, stored as 70 and 30 columns. "names" is in two pieces too.
TEST(Checkpoint, ReadsEveryKindWholeOrInPart) {
  ASSERT_OK_AND_ASSIGN(const Checkpoint checkpoint, Checkpoint::Open(kFolder));
  const auto strings = [](std::vector<std::string> values) {
    const Sizes sizes = {std::ssize(values)};
    return Tensor::FromStrings(sizes, std::move(values)).value();
  };
  const std::tuple<const char*, const char*, Tensor> cases[] = {
      {"flags", "", Tensor::Vector({true, false})},
      {"half", "", Tensor::Vector<uint16_t>({0x3e00, 0xc000}).Reinterpreted(DataType::kHalf)},
      {"none", "", Tensor::Of<float>({0, 3}, {})},
      {"scalar", "", Tensor::Scalar<int64_t>(7)},
      {"words", "", strings({"ab", "", "cde"})},
      {"words", "3 2,1", strings({"cde"})},
      {"names", "", strings({"x", "y", "z"})},
      {"grid", "2 100 -:68,3", Tensor::Of<int32_t>({2, 3}, {68, 69, 70, 168, 169, 170})},
      {"grid", "2 100 1,1:98,2", Tensor::Of<int32_t>({1, 2}, {198, 199})},
  };
  for (const auto& [name, slice, expected] : cases) {
    ASSERT_OK_AND_ASSIGN(const Tensor read, checkpoint.Read(name, slice));
    EXPECT_TRUE(read == expected) << name << " is " << ToString(read);
  }
  ASSERT_OK_AND_ASSIGN(const Tensor grid, checkpoint.Read("grid"));
  for (int i = 0; i < 200; ++i) EXPECT_EQ(grid.GetInteger(i), i);

  EXPECT_ERROR(checkpoint.Read("absent"), "'absent'", "no such tensor");
  EXPECT_ERROR(checkpoint.Read("grid", "2 99 -:-"), "shape is [2, 100]");
  EXPECT_ERROR(checkpoint.Read("grid", "2 100 -:99,2"), "does not fit");
  EXPECT_ERROR(checkpoint.Read("grid", "2 100 -:x"), "not a slice");
}

TEST(Checkpoint, AWholePieceIsAViewOfTheFile) {
  ASSERT_OK_AND_ASSIGN(const Checkpoint checkpoint, Checkpoint::Open(kFolder));
  ASSERT_OK_AND_ASSIGN(const Tensor first, checkpoint.Read("grid", "2 100 -:70,30"));
  ASSERT_OK_AND_ASSIGN(const Tensor second, checkpoint.Read("grid", "2 100 0,2:70,30"));
  EXPECT_EQ(static_cast<const void*>(first.bytes().data()), second.bytes().data());
}

absl::Status ReadAll(const std::string& path) {
  GRAFT_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(path));
  for (const std::string& name : checkpoint.Names()) {
    GRAFT_RETURN_IF_ERROR(checkpoint.Read(name).status());
  }
  return absl::OkStatus();
}

TEST(Checkpoint, NoticesDamage) {
  const test::ScratchFolder folder;
  const std::string index(ReadFile(Cat(kFolder, "/kinds.index")).value().bytes);
  const std::string data(ReadFile(Cat(kFolder, "/", kData)).value().bytes);
  const auto read = [&](std::string_view index_bytes, std::string_view data_bytes) {
    folder.Write("kinds.index", index_bytes);
    folder.Write(kData, data_bytes);
    return ReadAll(folder.path());
  };
  const auto flipped = [](std::string bytes, size_t at) {
    bytes[at] ^= 1;
    return bytes;
  };
  ASSERT_OK(read(index, data));
  for (size_t at = 0; at < data.size(); at += at + 64 < data.size() ? 50 : 1) {
    EXPECT_FALSE(read(index, flipped(data, at)).ok()) << "byte " << at;
  }
  EXPECT_ERROR(read(index, flipped(data, 100)), "'grid'", "checksum");
  EXPECT_ERROR(read(index, data.substr(0, 100)), "truncated");
  EXPECT_ERROR(read(flipped(index, 30), data), "kinds.index", "corrupt");
  EXPECT_ERROR(read(index.substr(0, 100), data), "kinds.index", "truncated");
}

}  // namespace
}  // namespace graft
