// ShapeContext::Match().
#include <algorithm>
#include <utility>

#include "graft/ops/shape_context.h"
#include "graft/ops/shape_registry.h"
#include "ops/shape_functions/context/pattern.h"

namespace graft {
namespace {

using internal::PatternItem;
using internal::ShapePattern;

class Matcher {
 public:
  explicit Matcher(ShapeContext& c) : c_(c) {}

  void MatchInput(const ShapePattern& pattern, int index) {
    const auto& items = pattern.items;
    const int run =
        static_cast<int>(std::ranges::find(items, true, &PatternItem::is_run) - items.begin());
    const int count = static_cast<int>(items.size());
    const Dims shape =
        WithRankOf(pattern, run, pattern.is_variable ? c_.Variable(index) : c_.Input(index));
    if (count == 1 && run == 0) return BindRun(items[0], shape);
    if (!shape.has_rank()) return;
    for (int i = 0; i < count; ++i) {
      if (i == run) {
        BindRun(items[i], shape.Slice(run, shape.rank() - (count - 1 - run)));
      } else {
        BindSize(items[i], shape[i < run ? i : i - count]);
      }
    }
  }

  Dims BuildOutput(const ShapePattern& pattern) {
    Dims shape = Dims::Scalar();
    for (const PatternItem& item : pattern.items) {
      if (item.is_run) {
        shape.Append(Run(item));
      } else {
        if (!item.name.empty() && Size(item).is_blank()) Named(sizes_, item.name) = c_.NewSize();
        shape.Append(Size(item));
      }
    }
    return shape;
  }

 private:
  template <typename T>
  using Bindings = absl::InlinedVector<std::pair<std::string_view, T>, 6>;

  template <typename T>
  static T& Named(Bindings<T>& bindings, std::string_view name) {
    for (auto& [bound_name, value] : bindings) {
      if (bound_name == name) return value;
    }
    return bindings.emplace_back(name, T()).second;
  }

  Dims WithRankOf(const ShapePattern& pattern, int run, const Dims& shape) {
    const int count = static_cast<int>(pattern.items.size());
    if (run == count) return c_.WithRank(shape, count);
    const int run_rank = count > 1 ? Run(pattern.items[run]).rank() : -1;
    return run_rank >= 0 ? c_.WithRank(shape, count - 1 + run_rank)
                         : c_.WithRankAtLeast(shape, count - 1);
  }

  int InputCalled(std::string_view name) {
    const std::vector<ArgSignature>& arguments = c_.node().signature().inputs;
    const auto found = std::ranges::find(arguments, name, &ArgSignature::name);
    if (!c_.Require(found != arguments.end(), "its shape pattern names '", name,
                    "', which is neither an attribute nor an input")) {
      return c_.num_inputs();
    }
    return c_.node().operation().InputRange(static_cast<int>(found - arguments.begin())).first;
  }

  Dim Size(const PatternItem& item) {
    if (item.name.empty()) return item.constant >= 0 ? item.constant : Dim();
    Dim& size = Named(sizes_, item.name);
    if (item.is_lookup && size.is_blank()) {
      const AttrValue& attr = c_.attr(item.name);
      size =
          attr.kind() == AttrKind::kInt ? attr.integer() : c_.InputAsSize(InputCalled(item.name));
    }
    return size;
  }

  Dims Run(const PatternItem& item) {
    if (item.name.empty()) return {};
    Dims& run = Named(runs_, item.name);
    if (item.is_lookup && !run.has_rank()) {
      const AttrValue& attr = c_.attr(item.name);
      run = attr.kind() == AttrKind::kShape ? c_.FromSpec(attr.shape())
                                            : c_.InputAsShape(InputCalled(item.name));
    }
    return run;
  }

  void BindSize(const PatternItem& item, Dim size) {
    const Dim unified = c_.Unify(Size(item), size);
    if (!item.name.empty()) Named(sizes_, item.name) = unified;
  }

  void BindRun(const PatternItem& item, const Dims& sizes) {
    if (item.name.empty()) return;
    const Dims bound = Run(item);
    Named(runs_, item.name) = bound == Dims() ? sizes : c_.Unify(bound, sizes);
  }

  ShapeContext& c_;
  Bindings<Dim> sizes_;
  Bindings<Dims> runs_;
};

// Steps through the arguments of one side of a signature. An op that has none, because it is
// unknown, has an argument for each edge.
class ArgumentCursor {
 public:
  ArgumentCursor(const Node& node, std::span<const ArgSignature> arguments, int num_edges)
      : node_(node), arguments_(arguments), num_edges_(num_edges) {}

  PortRange Next() {
    const int length =
        next_ < arguments_.size() ? node_.operation().Length(arguments_[next_++]) : 1;
    range_.first += range_.count;
    range_.count = std::min(length, num_edges_ - range_.first);
    return range_;
  }

 private:
  const Node& node_;
  std::span<const ArgSignature> arguments_;
  int num_edges_;
  size_t next_ = 0;
  PortRange range_;
};

}  // namespace

void ShapeContext::Match(std::string_view pattern) {
  Matcher matcher(*this);
  ArgumentCursor inputs(node_, node_.signature().inputs, num_inputs());
  ArgumentCursor outputs(node_, node_.signature().outputs, num_outputs());
  internal::PatternReader reader(pattern);
  for (ShapePattern shape; reader.Next(shape);) {
    const PortRange range = (shape.is_output ? outputs : inputs).Next();
    for (int i = range.first; i < range.first + range.count; ++i) {
      if (shape.is_output) {
        SetOutput(i, matcher.BuildOutput(shape));
      } else {
        matcher.MatchInput(shape, i);
      }
    }
  }
  if (!reader.ok()) Fail(std::string(CheckShapePattern(pattern).message()));
}

}  // namespace graft
