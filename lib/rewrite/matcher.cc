#include "graft/rewrite/matcher.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace graft {

struct Pattern::Core {
  bool has_op() const { return op || !op_name.empty(); }
  bool Admits(const Node& node) const {
    return (!op || node.op() == *op) && (op_name.empty() || node.op_name() == op_name) &&
           (!inputs || node.num_inputs() == std::ssize(*inputs));
  }

  std::optional<Op> op = std::nullopt;
  std::string op_name = {};
  std::optional<std::vector<Pattern>> inputs = std::nullopt;
};

// Backtracks over a stack of goals, since the order that suits one commutative op may only show
// when a capture is met again elsewhere. It recurses over the pattern, not over the graph.
class Pattern::Search {
 public:
  std::optional<Match> Run(const Pattern& pattern, Output value) && {
    goals_.push_back({&pattern, value});
    return Solve() ? std::optional(std::move(match_)) : std::nullopt;
  }

 private:
  struct Goal {
    const Pattern* pattern;
    Output value;
  };

  // On failure the goals and bindings are as they were.
  bool Solve() {
    if (goals_.empty()) return true;
    const Goal goal = goals_.back();
    goals_.pop_back();
    if (Meet(*goal.pattern, goal.value)) return true;
    goals_.push_back(goal);
    return false;
  }

  bool Meet(const Pattern& pattern, Output value) {
    const Core& core = *pattern.core_;
    const auto passes = [&](const std::function<bool(Output)>& test) { return test(value); };
    if (!core.Admits(*value.node) || !std::ranges::all_of(pattern.tests_, passes)) return false;
    if (const Match::Binding* earlier = match_.Find(pattern)) {
      return earlier->value == value && Solve();
    }
    match_.bindings_.push_back({&core, value, core.has_op()});
    if (core.inputs ? MeetInputs(*core.inputs, *value.node) : Solve()) return true;
    match_.bindings_.pop_back();
    return false;
  }

  bool MeetInputs(const std::vector<Pattern>& inputs, const Node& node) {
    const size_t first = goals_.size();
    for (size_t i = inputs.size(); i-- > 0;) goals_.push_back({&inputs[i], node.input(i)});
    if (Solve()) return true;
    if (inputs.size() == 2 && node.signature().is_commutative) {
      std::swap(goals_[first].value, goals_[first + 1].value);
      if (Solve()) return true;
    }
    goals_.resize(first);
    return false;
  }

  absl::InlinedVector<Goal, 8> goals_;
  Match match_;
};

Pattern::Pattern() : core_(std::make_shared<Core>()) {}
Pattern::Pattern(Op op) : core_(std::make_shared<Core>(Core{.op = op})) {}
Pattern::Pattern(Op op, std::vector<Pattern> inputs)
    : core_(std::make_shared<Core>(Core{.op = op, .inputs = std::move(inputs)})) {}
Pattern::Pattern(std::string op_name, std::vector<Pattern> inputs)
    : core_(std::make_shared<Core>(
          Core{.op_name = std::move(op_name), .inputs = std::move(inputs)})) {}

Pattern Pattern::Where(std::function<bool(Output)> test) const {
  Pattern stricter = *this;
  stricter.tests_.push_back(std::move(test));
  return stricter;
}

Pattern Pattern::WithAttr(std::string name, AttrValue value) const {
  return Where([name = std::move(name), value = std::move(value)](Output output) {
    return output.node->attr(name) == value;
  });
}

Pattern Pattern::WithOneUse() const {
  return Where([](Output value) {
    const Node& node = *value.node;
    if (!value.uses().has_one()) return false;
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (port != value.port && !node.output(port).uses().empty()) return false;
    }
    return !node.is_pinned() && !node.is_control_result() && node.control_outputs().empty();
  });
}

std::optional<Match> Pattern::MatchAt(Output value) const {
  if (!core_->Admits(*value.node)) return std::nullopt;  // As most nodes do not.
  return Search().Run(*this, value);
}

int Pattern::depth() const {
  int deepest = 0;
  for (size_t i = 0; core_->inputs && i < core_->inputs->size(); ++i) {
    deepest = std::max(deepest, (*core_->inputs)[i].depth());
  }
  return deepest + 1;
}

const Match::Binding* Match::Find(const Pattern& capture) const {
  const auto found = std::ranges::find(bindings_, capture.core_.get(), &Binding::capture);
  return found != bindings_.end() ? &*found : nullptr;
}

Output Match::operator[](const Pattern& capture) const {
  const Binding* binding = Find(capture);
  assert(binding != nullptr);
  return binding != nullptr ? binding->value : Output();
}

std::vector<const Node*> Match::nodes() const {
  std::vector<const Node*> nodes;
  for (const Binding& binding : bindings_) {
    if (binding.has_op) nodes.push_back(binding.value.node);
  }
  return nodes;
}

}  // namespace graft
