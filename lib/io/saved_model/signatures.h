// Reads a SignatureDef.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "graft/io/saved_model.h"
#include "graft/proto/model.pb.h"

namespace graft::io {

absl::StatusOr<Signature> DecodeSignatureDef(const std::string& name, const tf::SignatureDef& def);

}  // namespace graft::io
