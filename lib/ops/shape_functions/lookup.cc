// Lookup tables. The handle of a table holds the shapes of one key and of one value.

#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

void NewTable(ShapeContext& c) {
  // Only a dense table has an input, its empty key, and only it can have keys that are not scalars.
  const Dims key = c.num_inputs() > 0 ? c.Input(0) : Dims::Scalar();
  const Dims value =
      c.attr("value_shape").has_value() ? c.ShapeAttr("value_shape") : Dims::Scalar();
  c.SetHandle(0, {.tensors = {{c.attr("key_dtype").type(), c.Intern(key)},
                              {c.attr("value_dtype").type(), c.Intern(value)}}});
}

void FindInTable(ShapeContext& c) {
  const auto& held = c.InputHandle(0).tensors;
  if (held.size() != 2 || !held[0].shape.has_rank()) return;
  const int key_rank = held[0].shape.rank();
  const Dims keys = c.InputAtLeast(1, key_rank);
  c.SetOutput(0, Concat(keys.UpTo(keys.rank() - key_rank), Dims(held[1].shape)));
}

// A dense table is saved as matrices, so the ranks are left open.
void ImportTable(ShapeContext& c) {
  const Dim keys = c.InputAtLeast(1, 1)[0], values = c.InputAtLeast(2, 1)[0];
  c.Require(!ProvablyDifferent(keys, values), "there are ", keys, " keys for ", values, " values");
}

constexpr ShapeRow kLookupRows[] = {
    {{Op::kAnonymousHashTable, Op::kAnonymousMutableDenseHashTable, Op::kAnonymousMutableHashTable,
      Op::kAnonymousMutableHashTableOfTensors, Op::kHashTableV2, Op::kMutableDenseHashTableV2,
      Op::kMutableHashTableOfTensorsV2, Op::kMutableHashTableV2},
     NewTable},
    // TensorFlow 1 names a table by two strings.
    {{Op::kHashTable, Op::kMutableDenseHashTable, Op::kMutableHashTable,
      Op::kMutableHashTableOfTensors},
     "_ -> [2]"},
    {{Op::kLookupTableFind, Op::kLookupTableFindV2}, FindInTable},
    {{Op::kInitializeTable, Op::kInitializeTableV2}, "_, [n], [n] -> _"},
    {{Op::kLookupTableImport, Op::kLookupTableImportV2}, ImportTable},
    {{Op::kLookupTableExport}, "_ -> [n], _"},
    {{Op::kLookupTableExportV2}, "_ -> _, _"},
    {{Op::kLookupTableSize, Op::kLookupTableSizeV2}, ScalarOutputs},
};

}  // namespace

ShapeFamily LookupShapes() { return kLookupRows; }

}  // namespace graft::shape_functions
