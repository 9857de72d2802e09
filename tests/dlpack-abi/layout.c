/* Compiles only if every fact that facts.rs states is true of the standard's own header. */
#include <dlpack/dlpack.h>

#define FIELD_SIZE(type, field) sizeof(((type *)0)->field)
#define FACT(c, rust) _Static_assert((c) == (rust), #c " is " #rust " in Rust");

#include "facts.h"
