#include "graft/ir/attributes.h"

#include <algorithm>
#include <array>

#include "helpers/expect.h"

namespace graft {
namespace {

TEST(AttrList, IsTheSameWhateverOrderItIsSetIn) {
  std::array<std::string_view, 5> names = {"", "T", "Tidx", "_class", "\xc3\xa9"};
  do {
    AttrList attrs;
    for (const std::string_view name : names) attrs.Set(name, 0);
    for (const std::string_view name : names) attrs.Set(name, name);
    ASSERT_EQ(attrs, (AttrList{{"_class", "_class"},
                               {"\xc3\xa9", "\xc3\xa9"},
                               {"Tidx", "Tidx"},
                               {"", ""},
                               {"T", "T"}}));
  } while (std::ranges::next_permutation(names).found);
}

}  // namespace
}  // namespace graft
