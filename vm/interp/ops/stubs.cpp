#include "vm/interp/stubs.hpp"

#include "vm/interp/ops/calls.hpp"

namespace joist {
namespace {

template <Handler Run>
constexpr std::array<Word, 2> stub = {Word{.frame = stub_frame}, Word{.handler = Run}};

}  // namespace

const Word* stubs::end_of_process() { return &stub<slow_path<general::end_of_process>>[1]; }
const Word* stubs::resume_caller() { return &stub<execute<ops::Resume>>[1]; }
const Word* stubs::return_value() { return &stub<execute<ops::Return<R>>>[1]; }
const Word* stubs::resume_native() { return &stub<slow_path<general::resume_native>>[1]; }
const Word* stubs::await_reply() { return &stub<slow_path<general::await_reply>>[1]; }
const Word* stubs::call_loaded() { return &stub<slow_path<general::call_loaded>>[1]; }

InterpreterStubs interpreter_stubs() {
    return {slow_path<general::enter_stub>, stubs::end_of_process(),
            slow_path<general::enter_unlinked>};
}

}  // namespace joist
