// Turns a verified image into threaded code. Any thread may link.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "loader/outline.hpp"
#include "loader/verifier.hpp"
#include "vm/code/code_table.hpp"

namespace joist {

struct LinkError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// An import goes to the native of that name if there is one, and otherwise through its entry in
// `code`. The module is not added to the table. Throws LinkError if its code would pass 2 GiB.
std::unique_ptr<Module> link(VerifiedImage verified, CodeTable& code);

// Is told, once and on any thread, what is wrong with a function that cannot be linked.
using LateErrorReporter = std::function<void(const std::string& message)>;

// As link(), but each function is defined, verified and linked only when it is first called: see
// vm/code/deferred_code.hpp.
std::unique_ptr<Module> link_deferred(VerifiedOutline outline, CodeTable& code,
                                      LateErrorReporter report);

}  // namespace joist
