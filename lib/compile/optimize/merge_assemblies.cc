#include "compile/optimize/passes.h"
#include "compile/optimize/rewriter.h"

namespace graft::compile {
namespace {

// Adds the pieces of `inner`, which goes to `layout`, to `outer`: all of them or none.
bool Splice(Instruction& outer, Value inner, const Layout& layout) {
  std::vector<Layout> layouts;
  for (const Layout& own : inner->layouts) {
    const std::optional<Layout> composed = own.Then(layout);
    if (!composed) return false;
    layouts.push_back(*composed);
  }
  outer.operands.insert(outer.operands.end(), inner->operands.begin(), inner->operands.end());
  outer.layouts.insert(outer.layouts.end(), layouts.begin(), layouts.end());
  return true;
}

class AssemblyMerger final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Value Rewrite(Value old, const Instruction& copy) override {
    // Past this, a chain of growing concatenations would take quadratic time to merge.
    constexpr size_t kMaxPieces = 256;
    if (old->opcode != Opcode::kAssemble) return nullptr;
    Instruction merged{.opcode = Opcode::kAssemble, .dtype = old->dtype, .sizes = old->sizes};
    for (size_t i = 0; i < copy.operands.size(); ++i) {
      const Value piece = copy.operands[i];
      if (piece->opcode == Opcode::kAssemble && piece->operands.size() <= kMaxPieces &&
          HasOneUse(old->operands[i]) && old->operands[i]->depth == old->depth &&
          Splice(merged, piece, copy.layouts[i])) {
        continue;
      }
      merged.operands.push_back(piece);
      merged.layouts.push_back(copy.layouts[i]);
    }
    return builder_.Add(std::move(merged));
  }
};

}  // namespace

absl::StatusOr<Program> MergeAssemblies(const Program& program) {
  return AssemblyMerger(program).Run();
}

}  // namespace graft::compile
