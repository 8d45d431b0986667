#include "graft/io/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "helpers/expect.h"
#include "helpers/scratch_folder.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

std::string Contents(const std::string& path) { return std::string(ReadFile(path).value().bytes); }

int64_t CountFiles(const test::ScratchFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

TEST(File, AMappedFileOutlivesItsReplacement) {
  const test::ScratchFolder folder;
  const std::string old_contents(1 << 20, 'a');
  const std::string path = folder.Write("model", old_contents);
  ASSERT_OK_AND_ASSIGN(const SharedBytes mapped, ReadFile(path));
  ASSERT_OK(WriteFileAtomically(path, mapped.bytes.substr(0, 3)));
  EXPECT_EQ(Contents(path), "aaa");
  mapped.Release(mapped.bytes.substr(5));
  EXPECT_TRUE(mapped.bytes == old_contents);
}

TEST(File, KeepsPermissionsAndFollowsLinks) {
  const test::ScratchFolder folder;
  const std::string target = folder.Write("target", "old");
  fs::permissions(target, fs::perms{0660});
  fs::create_symlink("target", folder / "link");
  fs::create_symlink("new", folder / "dangling");
  ASSERT_OK(WriteFileAtomically(folder / "link", "through"));
  ASSERT_OK(WriteFileAtomically(folder / "dangling", "made"));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(Contents(target), "through");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms{0660});
  EXPECT_EQ(Contents(folder / "new"), "made");
}

TEST(File, PassesThroughPipes) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_OK(WriteFileAtomically(Cat("/dev/fd/", ends[1]), "piped"));
  close(ends[1]);
  EXPECT_EQ(Contents(Cat("/dev/fd/", ends[0])), "piped");
  close(ends[0]);
}

TEST(File, AddsToAnOpenDescriptor) {
  const test::ScratchFolder folder;
  const std::string path = folder.Write("log", "first ");
  const int file = open(path.c_str(), O_WRONLY | O_APPEND);
  ASSERT_OK(WriteFileAtomically(Cat("/dev/fd/", file), "second"));
  close(file);
  EXPECT_EQ(Contents(path), "first second");
}

TEST(File, AFailedWriteLeavesTheOldFileAndNoOther) {
  const test::ScratchFolder folder;
  const std::string path = folder.Write("model", "old");
  const std::string large(100, 'x');
  const FileContents files[] = {{path, "fits"}, {folder / "large", large}};
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{16, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const absl::Status alone = WriteFileAtomically(path, large);
  const absl::Status together = WriteFilesTogether(files);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  EXPECT_ERROR(alone, "cannot write", path);
  EXPECT_ERROR(together, "cannot write", files[1].path);
  EXPECT_EQ(Contents(path), "old");
  EXPECT_EQ(CountFiles(folder), 1);
}

TEST(File, SeveralAreReplacedTogether) {
  const test::ScratchFolder folder;
  const FileContents files[] = {
      {folder.Write("first", "old"), "one"}, {"/dev/null", "none"}, {folder / "second", "two"}};
  ASSERT_OK(WriteFilesTogether(files));
  EXPECT_EQ(Contents(folder / "first"), "one");
  EXPECT_EQ(Contents(folder / "second"), "two");
  EXPECT_EQ(CountFiles(folder), 2);
}

TEST(File, OneThatCannotBeWrittenLeavesTheOthersAlone) {
  const test::ScratchFolder folder;
  const std::string old = folder.Write("old", "old");
  const std::string unwritable[] = {folder / "absent/out", folder / "old/out", folder.path(),
                                    folder / std::string(300, 'n'), ""};
  for (const std::string& path : unwritable) {
    const FileContents files[] = {{old, "new"}, {folder / "new", "new"}, {path, "new"}};
    EXPECT_ERROR(WriteFilesTogether(files), Cat("cannot write ", path, ":"));
    EXPECT_EQ(Contents(old), "old") << path;
    EXPECT_EQ(CountFiles(folder), 1) << path;
  }
}

TEST(File, ErrorsNameThePath) {
  const test::ScratchFolder folder;
  EXPECT_ERROR(ReadFile(folder / "absent"), "absent", "No such file");
  EXPECT_ERROR(ReadFile(folder.path()), "directory");
  EXPECT_ERROR(WriteFileAtomically(folder / "absent/out", ""), "absent/out", "No such file");
  EXPECT_ERROR(WriteFileAtomically(folder.path(), ""), "directory");
}

}  // namespace
}  // namespace graft
