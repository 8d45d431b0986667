#pragma once

#include <string_view>

#include "graft/passes/fold_constants.h"
#include "helpers/expect.h"

namespace graft::test {

// Also checks that folding again changes nothing.
inline void ExpectFolded(std::string_view before, std::string_view after,
                         const FoldConstantsOptions& options = {}) {
  Module module = Parse(before);
  for (int pass = 0; pass < 2; ++pass) {
    ASSERT_OK(FoldConstants(module, options));
    ASSERT_TRUE(Matches(module, after)) << "after pass " << pass;
  }
}

inline void ExpectNotFolded(std::string_view text, const FoldConstantsOptions& options = {}) {
  ExpectFolded(text, text, options);
}

}  // namespace graft::test
