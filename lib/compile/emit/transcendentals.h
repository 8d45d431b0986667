// Branch-free float functions, good to a few units in the last place, or to 6e-6 of their value
// in the far tails of Sigmoid and Erfc. They pass NaNs on and reach
// their limits exactly; results below 2e-38 may be zero.
#pragma once

#include "compile/emit/code.h"

namespace graft::compile {

Val Exp(Val x);
Val Log(Val x);
Val Sigmoid(Val x);
Val Tanh(Val x);
Val Erf(Val x);
Val Erfc(Val x);

}  // namespace graft::compile
