// Includes PCRE2, set up for strings of 8-bit code units.
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
