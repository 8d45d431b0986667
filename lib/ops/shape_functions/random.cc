// Random numbers.

#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// A sample of the given shape is drawn for each parameter.
void SamplePerParameter(ShapeContext& c) { c.SetOutput(0, Concat(c.InputAsShape(0), c.Input(1))); }

// Each parameter is a scalar, or has an element for each batch.
void ParameterizedNormal(ShapeContext& c) {
  for (int i = 1; i < c.num_inputs(); ++i) c.InputAtMost(i, 1);
  c.SetOutput(0, c.InputAsShape(0));
}

void StatelessParameterizedNormal(ShapeContext& c) {
  c.Broadcast(c.Broadcast(c.Input(2), c.Input(3)), c.Broadcast(c.Input(4), c.Input(5)));
  c.Match("_, [2] -> $shape");
}

constexpr ShapeRow kRandomRows[] = {
    {{Op::kNonDeterministicInts, Op::kRandomStandardNormal, Op::kRandomUniform,
      Op::kTruncatedNormal},
     "_ -> $shape"},
    {{Op::kParameterizedTruncatedNormal}, ParameterizedNormal},
    {{Op::kRandomUniformInt}, "_, [], [] -> $shape"},
    {{Op::kRandomGamma, Op::kRandomPoisson, Op::kRandomPoissonV2}, SamplePerParameter},
    {{Op::kMultinomial, Op::kStatelessMultinomial}, "[b, ?], [], [2] -> [b, $num_samples]"},
    {{Op::kRandomShuffle, Op::kStatelessShuffle}, Unchanged},
    {{Op::kSobolSample}, "[], [], [] -> [$num_results, $dim]"},

    // With a seed.
    {{Op::kStatelessRandomBinomial, Op::kStatelessRandomGammaV2, Op::kStatelessRandomNormal,
      Op::kStatelessRandomPoisson, Op::kStatelessRandomUniform, Op::kStatelessRandomUniformFullInt,
      Op::kStatelessTruncatedNormal},
     "_, [2] -> $shape"},
    {{Op::kStatelessParameterizedTruncatedNormal}, StatelessParameterizedNormal},
    {{Op::kStatelessRandomUniformInt}, "_, [2], [], [] -> $shape"},

    // With a key and a counter.
    {{Op::kStatelessRandomGetKeyCounter, Op::kStatelessRandomGetKeyCounterAlg},
     "[2] -> [1], [2], []"},
    {{Op::kStatelessRandomGetAlg}, ScalarOutputs},
    {{Op::kStatelessRandomGammaV3, Op::kStatelessRandomNormalV2,
      Op::kStatelessRandomUniformFullIntV2, Op::kStatelessRandomUniformV2,
      Op::kStatelessTruncatedNormalV2},
     "_, [1], [?], [] -> $shape"},
    {{Op::kStatelessRandomUniformIntV2}, "_, [1], [?], [], [], [] -> $shape"},

    // With a generator's state in a variable.
    {{Op::kStatefulRandomBinomial, Op::kStatefulStandardNormalV2, Op::kStatefulTruncatedNormal,
      Op::kStatefulUniform, Op::kStatefulUniformFullInt},
     "_, [] -> $shape"},
    {{Op::kStatefulStandardNormal}, "_ -> $shape"},
    {{Op::kStatefulUniformInt}, "_, [], _, [], [] -> $shape"},
    {{Op::kRngReadAndSkip, Op::kRngSkip}, "_, [], [] -> [3]"},
};

}  // namespace

ShapeFamily RandomShapes() { return kRandomRows; }

}  // namespace graft::shape_functions
