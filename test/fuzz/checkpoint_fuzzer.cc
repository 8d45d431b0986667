// Damages a real checkpoint, and reads all of it. The input decides the damage. Rows of the index
// are changed before its table is built, or the table's checksums would hide every such change.
#include <filesystem>
#include <map>
#include <memory>
#include <vector>

#include "fuzz/fuzz.h"
#include "graft/io/checkpoint.h"
#include "graft/io/file.h"
#include "helpers/scratch_folder.h"
#include "leveldb/env.h"
#include "leveldb/iterator.h"
#include "leveldb/table.h"
#include "leveldb/table_builder.h"

namespace graft::fuzz {
namespace {

using Rows = std::map<std::string, std::string>;

constexpr char kIndex[] = GRAFT_TEST_DATA "/checkpoint/kinds.index";
constexpr char kData[] = GRAFT_TEST_DATA "/checkpoint/kinds.data-00000-of-00001";

Rows ReadRows() {
  leveldb::RandomAccessFile* file = nullptr;
  leveldb::Table* table = nullptr;
  Require(leveldb::Env::Default()->NewRandomAccessFile(kIndex, &file).ok() &&
              leveldb::Table::Open({}, file, std::filesystem::file_size(kIndex), &table).ok(),
          "the original opens");
  const std::unique_ptr<leveldb::RandomAccessFile> file_owner(file);
  const std::unique_ptr<leveldb::Table> table_owner(table);
  const std::unique_ptr<leveldb::Iterator> row(table->NewIterator({}));
  Rows rows;
  for (row->SeekToFirst(); row->Valid(); row->Next())
    rows[row->key().ToString()] = row->value().ToString();
  return rows;
}

std::string BuildTable(const Rows& rows, const std::string& path) {
  leveldb::WritableFile* file = nullptr;
  Require(leveldb::Env::Default()->NewWritableFile(path, &file).ok(), "a scratch file opens");
  const std::unique_ptr<leveldb::WritableFile> owner(file);
  leveldb::TableBuilder builder({}, file);
  for (const auto& [key, value] : rows) builder.Add(key, value);
  Require(builder.Finish().ok() && file->Close().ok(), "the table is written");
  return std::string(ReadFile(path).value().bytes);
}

// Takes each decision from the input, so that a small change to it makes a small difference.
class Damage {
 public:
  explicit Damage(std::string_view input) : input_(input) {}

  // Changes `bytes` about one time in `odds`.
  std::string operator()(std::string bytes, size_t odds) {
    while (!bytes.empty() && Choose(odds) == 1) {
      const size_t at = Choose(bytes.size());
      const char value = static_cast<char>(Choose(Choose(2) == 0 ? 8 : 256));
      const size_t action = Choose(8);
      if (action == 0) {
        bytes.resize(at);
      } else if (action == 1) {
        bytes.insert(at, 1 + Choose(9), value);
      } else {
        bytes[at] = value;
      }
    }
    return bytes;
  }

 private:
  size_t Choose(size_t limit) {
    size_t number = 0;
    for (int i = 0; i < 2 && !input_.empty(); ++i, input_.remove_prefix(1)) {
      number = (number << 8) | static_cast<uint8_t>(input_[0]);
    }
    return number % limit;
  }

  std::string_view input_;
};

}  // namespace

bool TakesGraphs() { return false; }

void Try(std::string_view input) {
  static const test::ScratchFolder folder;
  static const Rows original = ReadRows();
  Damage damage(input);
  Rows rows;
  for (const auto& [key, value] : original) {
    const std::string damaged_key = damage(key, 40);
    rows[damaged_key] = damage(value, 4);
  }
  // New files, since some file systems flush one that is overwritten.
  for (const auto& file : std::filesystem::directory_iterator(folder.path()))
    std::filesystem::remove(file);
  folder.Write("c.index", damage(BuildTable(rows, folder / "table"), 6));
  folder.Write("c.data-00000-of-00001", damage(std::string(ReadFile(kData).value().bytes), 3));

  const absl::StatusOr<Checkpoint> checkpoint = Checkpoint::Open(folder / "c");
  if (!checkpoint.ok()) return;
  for (const std::string& name : checkpoint->Names()) {
    for (const char* slice : {"", "2 100 0,2:60,20", "3 1,2"}) {
      const absl::StatusOr<Tensor> tensor = checkpoint->Read(name, damage(slice, 4));
      Require(!tensor.ok() || tensor->is_dense(), "a saved tensor has all its elements");
    }
  }
}

}  // namespace graft::fuzz
