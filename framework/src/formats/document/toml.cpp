#define TOML_IMPLEMENTATION
#include "formats/document/toml.hpp"
