#include "graft/io/checkpoint.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <system_error>
#include <utility>

#include "absl/strings/str_format.h"
#include "google/protobuf/io/coded_stream.h"
#include "graft/io/file.h"
#include "graft/support/status.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/tensor_proto.h"
#include "io/graph_def/type_proto.h"
#include "io/saved_model/checksum.h"
#include "io/saved_model/slices.h"
#include "leveldb/env.h"
#include "leveldb/iterator.h"
#include "leveldb/options.h"
#include "leveldb/table.h"

namespace graft {
namespace {

using Entry = tf::BundleEntryProto;
using Index = std::map<std::string, std::string, std::less<>>;

constexpr std::string_view kIndexSuffix = ".index";
constexpr int kBundleVersion = 1;
// The checksum may be all that ever reads a large tensor, so it does not stay resident.
constexpr size_t kMinReleasedBytes = size_t{256} << 10;

absl::StatusOr<std::string> OnlyPrefixIn(const std::string& folder) {
  std::vector<std::string> prefixes;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error)) {
    std::filesystem::path path = file->path();
    if (path.extension() == kIndexSuffix) prefixes.push_back(path.replace_extension());
  }
  if (prefixes.size() == 1) return prefixes[0];
  if (prefixes.empty()) return NotFound(folder, " holds no checkpoint: no file ends in .index");
  std::ranges::sort(prefixes);
  return InvalidArgument(folder, " holds several checkpoints; choose one of ", Join(prefixes));
}

absl::StatusOr<std::string> FindPrefix(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::exists(Cat(path, kIndexSuffix), ignored)) return path;
  if (std::filesystem::is_directory(path, ignored)) return OnlyPrefixIn(path);
  std::filesystem::path file(path);
  const std::string extension = file.extension();
  const bool is_part = extension == kIndexSuffix || extension.starts_with(".data-");
  return is_part ? file.replace_extension().string() : path;
}

// Lets LevelDB read a file that is already in memory, and bounds what it asks for.
class BytesAsFile final : public leveldb::RandomAccessFile {
 public:
  explicit BytesAsFile(std::string_view bytes) : bytes_(bytes) {}

  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice* result,
                       char* /*scratch*/) const override {
    const std::string_view part = bytes_.substr(std::min<uint64_t>(offset, bytes_.size()), size);
    *result = {part.data(), part.size()};
    return leveldb::Status::OK();
  }

 private:
  std::string_view bytes_;
};

// LevelDB allocates whatever size the footer gives a block, and the footer has no checksum.
bool HasSaneFooter(std::string_view table) {
  constexpr size_t kFooterSize = 48;
  constexpr int kNumOffsetsAndSizes = 4;
  if (table.size() < kFooterSize) return false;
  google::protobuf::io::CodedInputStream footer(
      reinterpret_cast<const uint8_t*>(table.data() + table.size() - kFooterSize), kFooterSize);
  for (int i = 0; i < kNumOffsetsAndSizes; ++i) {
    uint64_t number = 0;
    if (!footer.ReadVarint64(&number) || number > table.size()) return false;
  }
  return true;
}

absl::StatusOr<Index> ReadIndex(std::string_view bytes) {
  if (!HasSaneFooter(bytes)) return absl::DataLossError("the index is truncated or corrupt");
  BytesAsFile file(bytes);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* opened = nullptr;
  leveldb::Status status = leveldb::Table::Open(options, &file, bytes.size(), &opened);
  const std::unique_ptr<leveldb::Table> table(opened);

  Index index;
  if (status.ok()) {
    leveldb::ReadOptions verified;
    verified.verify_checksums = true;
    const std::unique_ptr<leveldb::Iterator> row(table->NewIterator(verified));
    for (row->SeekToFirst(); row->Valid(); row->Next()) {
      index.emplace_hint(index.end(), row->key().ToString(), row->value().ToString());
    }
    status = row->status();
  }
  if (status.ok()) return index;
  return absl::DataLossError(Cat("the index is truncated or corrupt (", status.ToString(), ")"));
}

absl::StatusOr<int> CountShards(const Index& index) {
  const auto found = index.find("");
  if (found == index.end()) return InvalidArgument("the index has no header");
  tf::BundleHeaderProto header;
  GRAFT_RETURN_IF_ERROR(io::MergeBinary(found->second, header));
  if (header.endianness() != 0) return Unimplemented("the checkpoint is big-endian");
  if (header.version().min_consumer() > kBundleVersion) {
    return Unimplemented("the checkpoint needs a reader of version ",
                         header.version().min_consumer());
  }
  return header.num_shards();
}

absl::StatusOr<Sizes> SizesOf(const Entry& entry) {
  Sizes sizes;
  for (const tf::TensorShapeProto::Dim& dim : entry.shape().dim()) sizes.push_back(dim.size());
  GRAFT_RETURN_IF_ERROR(CountElements(sizes).status());
  return sizes;
}

}  // namespace

class Checkpoint::Bundle {
 public:
  absl::Status Open(std::string path_prefix) {
    prefix = std::move(path_prefix);
    const std::string index_path = Cat(prefix, kIndexSuffix);
    GRAFT_ASSIGN_OR_RETURN(const SharedBytes table, ReadFile(index_path));
    GRAFT_ASSIGN_OR_RETURN(index, WithContext(ReadIndex(table.bytes), index_path));
    GRAFT_ASSIGN_OR_RETURN(const int num_shards, WithContext(CountShards(index), index_path));
    for (int shard = 0; shard < num_shards; ++shard) {
      GRAFT_ASSIGN_OR_RETURN(
          shards_.emplace_back(),
          ReadFile(absl::StrFormat("%s.data-%05d-of-%05d", prefix, shard, num_shards)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Read(std::string_view name, std::string_view slice) const {
    GRAFT_ASSIGN_OR_RETURN(const Entry entry, Find(name));
    GRAFT_ASSIGN_OR_RETURN(const DataType dtype, io::DecodeType(entry.dtype()));
    if (IsRef(dtype) || (dtype != DataType::kString && ElementSize(dtype) == 0)) {
      return Unimplemented("graft cannot read a ", dtype, " from a checkpoint");
    }
    GRAFT_ASSIGN_OR_RETURN(const Sizes sizes, SizesOf(entry));
    GRAFT_ASSIGN_OR_RETURN(const io::Slice wanted, io::ParseSlice(slice, sizes));

    std::vector<io::Piece> pieces;
    if (entry.slices_size() == 0) {
      GRAFT_ASSIGN_OR_RETURN(Tensor whole, ReadStored(entry, dtype, sizes));
      pieces.push_back({io::Slice::Whole(sizes), std::move(whole)});
    }
    for (const Entry::Slice& stored : entry.slices()) {
      GRAFT_ASSIGN_OR_RETURN(io::Slice box, io::DecodeSlice(stored, sizes));
      if (std::ranges::count(io::Intersection(box, wanted).sizes, 0) > 0) continue;
      const absl::StatusOr<Entry> piece = Find(io::PieceKey(name, stored));
      if (!piece.ok()) return absl::DataLossError("one of its pieces is missing or corrupt");
      GRAFT_ASSIGN_OR_RETURN(Tensor tensor, ReadStored(*piece, dtype, box.sizes));
      pieces.push_back({std::move(box), std::move(tensor)});
    }
    return io::Assemble(dtype, wanted, pieces);
  }

  std::string prefix;
  Index index;

 private:
  absl::StatusOr<Entry> Find(std::string_view key) const {
    const auto found = index.find(key);
    if (found == index.end() || key.empty()) return NotFound("there is no such tensor");
    Entry entry;
    GRAFT_RETURN_IF_ERROR(io::MergeBinary(found->second, entry));
    return entry;
  }

  absl::StatusOr<Tensor> ReadStored(const Entry& entry, DataType dtype, const Sizes& sizes) const {
    if (entry.shard_id() < 0 || entry.shard_id() >= std::ssize(shards_)) {
      return InvalidArgument("it is in data file ", entry.shard_id(), " of ", shards_.size());
    }
    const SharedBytes& shard = shards_[entry.shard_id()];
    if (entry.offset() < 0 || entry.size() < 0 ||
        entry.size() > std::ssize(shard.bytes) - entry.offset()) {
      return absl::DataLossError(Cat("data file ", entry.shard_id(), " is truncated"));
    }
    const std::string_view bytes = shard.bytes.substr(entry.offset(), entry.size());
    GRAFT_ASSIGN_OR_RETURN(Tensor tensor,
                           dtype == DataType::kString
                               ? io::DecodePackedStrings(sizes, bytes, io::kLengthChecksumSize)
                               : io::ViewDenseTensor(dtype, sizes, bytes, shard.owner));
    if (io::StoredChecksum(tensor, bytes) != entry.crc32c()) {
      return absl::DataLossError(
          Cat("its checksum is wrong, so data file ", entry.shard_id(), " is corrupt"));
    }
    if (bytes.size() >= kMinReleasedBytes) shard.Release(bytes);
    return tensor;
  }

  std::vector<SharedBytes> shards_;
};

absl::StatusOr<Checkpoint> Checkpoint::Open(const std::string& path) {
  GRAFT_ASSIGN_OR_RETURN(std::string prefix, FindPrefix(path));
  auto bundle = std::make_shared<Bundle>();
  GRAFT_RETURN_IF_ERROR(bundle->Open(std::move(prefix)));
  return Checkpoint(std::move(bundle));
}

std::vector<std::string> Checkpoint::Names() const {
  std::vector<std::string> names;
  for (const auto& [key, entry] : bundle_->index) {
    if (!key.empty() && key[0] != '\0') names.push_back(key);  // Not the header or a piece.
  }
  return names;
}

bool Checkpoint::Contains(std::string_view name) const {
  return !name.empty() && bundle_->index.contains(name);
}

absl::StatusOr<Tensor> Checkpoint::Read(std::string_view name, std::string_view slice) const {
  return WithContext(bundle_->Read(name, slice), "'", name, "' in ", bundle_->prefix);
}

}  // namespace graft
