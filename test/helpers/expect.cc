#include "helpers/expect.h"
