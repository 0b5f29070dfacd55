// Turns a verified image into threaded code. Any thread may link.
#pragma once

#include <memory>
#include <stdexcept>

#include "loader/verifier.hpp"
#include "vm/code/code_table.hpp"

namespace joist {

struct LinkError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// An import goes to the native of that name if there is one, and otherwise through its entry in
// `code`. The module is not added to the table. Throws LinkError if its code would pass 2 GiB.
std::unique_ptr<Module> link(VerifiedImage verified, CodeTable& code);

}  // namespace joist
