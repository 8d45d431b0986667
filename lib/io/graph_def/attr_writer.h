// Encodes attributes.
#pragma once

#include "graft/ir/attributes.h"
#include "io/graph_def/field_writer.h"

namespace graft::io {

// Adds each attribute as an entry of the map field `number`. Borrows from tensors.
void AddAttrs(int number, const AttrList& attrs, FieldWriter& out);

}  // namespace graft::io
