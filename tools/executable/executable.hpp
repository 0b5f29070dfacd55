// Makes the executables of `joist build`, and takes over from their launcher. For the main thread.
// Both functions throw std::runtime_error.
#pragma once

#include <string>
#include <string_view>

namespace joist {

// The bytes of an executable that holds the bundle, the running `joist`, and every shared library
// that it is linked to but those of the C library.
std::string make_executable(std::string_view bundle);

// In a `joist` that a launcher has started: gives the bundle, and closes the files of all the parts
// so that the program's children do not inherit them. `descriptors` is as the launcher passes it.
std::string take_launched_bundle(const std::string& descriptors);

}  // namespace joist
