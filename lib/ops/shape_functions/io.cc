// Checkpoints, files, readers, iterators and summaries.

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"
#include "support/strings.h"

namespace graft::shape_functions {
namespace {

// "8 6 0,2:-" is two rows, from row 0, of all columns of a tensor of 8 by 6.
Dims ParseSliceSpec(ShapeContext& c, std::string_view spec) {
  const std::vector<absl::string_view> words = absl::StrSplit(ToAbsl(spec), ' ', absl::SkipEmpty());
  if (words.empty()) return {};
  const std::vector<absl::string_view> extents = absl::StrSplit(words.back(), ':');
  bool is_valid = extents.size() + 1 == words.size();
  Dims shape = Dims::Scalar();
  for (size_t axis = 0; is_valid && axis < extents.size(); ++axis) {
    const absl::string_view extent = extents[axis];
    int64_t size = 0;
    is_valid =
        absl::SimpleAtoi(extent == "-" ? words[axis] : extent.substr(extent.find(',') + 1), &size);
    shape.Append(size);
  }
  c.Require(is_valid, "'", spec, "' is not a shape and a slice");
  return shape;
}

// The shape of a whole tensor is in the checkpoint alone.
void RestoreSlices(ShapeContext& c) {
  const Tensor* specs = c.InputTensor(2);
  if (specs == nullptr || specs->dtype() != DataType::kString ||
      !c.Require(specs->num_elements() == c.num_outputs(), "there are ", specs->num_elements(),
                 " slices for ", c.num_outputs(), " tensors")) {
    return;
  }
  for (int port = 0; port < c.num_outputs(); ++port) {
    c.SetOutput(port, ParseSliceSpec(c, specs->GetString(port)));
  }
}

void DatasetElement(ShapeContext& c) { SetDeclaredOutputs(c, "output_shapes"); }

constexpr ShapeRow kIoRows[] = {
    {{Op::kRestoreSlice, Op::kRestoreV2}, RestoreSlices},
    {{Op::kRestore}, UnknownOutputs},
    {{Op::kReadFile, Op::kShardedFilename, Op::kShardedFilespec}, "[], [], [] -> []"},
    {{Op::kMatchingFiles}, "_ -> [?]"},

    {{Op::kFixedLengthRecordReaderV2, Op::kIdentityReaderV2, Op::kTFRecordReaderV2,
      Op::kTextLineReaderV2, Op::kWholeFileReaderV2},
     ScalarOutputs},
    // TensorFlow 1 names a reader by two strings.
    {{Op::kFixedLengthRecordReader, Op::kIdentityReader, Op::kLMDBReader, Op::kTFRecordReader,
      Op::kTextLineReader, Op::kWholeFileReader},
     "_ -> [2]"},
    {{Op::kReaderNumRecordsProduced, Op::kReaderNumRecordsProducedV2,
      Op::kReaderNumWorkUnitsCompleted, Op::kReaderNumWorkUnitsCompletedV2, Op::kReaderRead,
      Op::kReaderReadV2, Op::kReaderSerializeState, Op::kReaderSerializeStateV2},
     ScalarOutputs},
    {{Op::kReaderReadUpTo, Op::kReaderReadUpToV2}, "_ -> [n], [n]"},

    {{Op::kAnonymousIterator, Op::kAnonymousIteratorV2, Op::kAnonymousIteratorV3, Op::kIterator,
      Op::kIteratorFromStringHandle, Op::kIteratorFromStringHandleV2, Op::kIteratorGetDevice,
      Op::kIteratorToStringHandle, Op::kIteratorV2, Op::kOneShotIterator},
     ScalarOutputs},
    {{Op::kAnonymousMultiDeviceIterator, Op::kAnonymousMultiDeviceIteratorV3,
      Op::kMultiDeviceIterator, Op::kMultiDeviceIteratorFromStringHandle,
      Op::kMultiDeviceIteratorInit, Op::kMultiDeviceIteratorToStringHandle},
     ScalarOutputs},
    {{Op::kAnonymousMemoryCache, Op::kAnonymousRandomSeedGenerator, Op::kAnonymousSeedGenerator,
      Op::kDummyIterationCounter, Op::kDummyMemoryCache, Op::kDummySeedGenerator},
     ScalarOutputs},
    {{Op::kDatasetCardinality, Op::kDatasetToGraph, Op::kDatasetToGraphV2, Op::kGetOptions},
     ScalarOutputs},
    {{Op::kDatasetToSingleElement, Op::kIteratorGetNext, Op::kIteratorGetNextSync,
      Op::kMultiDeviceIteratorGetNextFromShard, Op::kReduceDataset, Op::kUncompressElement},
     DatasetElement},
    {{Op::kSerializeIterator}, "_ -> [?]"},

    {{Op::kAudioSummary, Op::kAudioSummaryV2, Op::kHistogramSummary, Op::kImageSummary,
      Op::kMergeSummary, Op::kScalarSummary, Op::kSummaryWriter, Op::kTensorSummary,
      Op::kTensorSummaryV2},
     ScalarOutputs},
};

}  // namespace

ShapeFamily IoShapes() { return kIoRows; }

}  // namespace graft::shape_functions
