// Natives: functions written in C++. One runs on the scheduler thread of the calling process. No
// collection happens while it runs, so it may hold terms in local variables; it must not keep them
// after it returns.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string_view>

#include "vm/native_api/signature.hpp"
#include "vm/proc/registers.hpp"
#include "vm/term/arena.hpp"
#include "vm/term/atom_table.hpp"
#include "vm/term/effort.hpp"

namespace joist {

class Context;

// What a native returns: a value, or the result of one of Context's other ways to end.
class [[nodiscard]] Result {
public:
    enum class Other : std::uint8_t {
        raise = 8,  // above the markers that term operations return
        resume,     // yield, and call again with a new state
        sleep,      // wait for a signal, and call again with a new state
        offload,    // call again with a new state, on a dirty CPU thread
        retry,      // yield, and call again with the same arguments
        await,      // the value will come in a reply signal
        invoke,     // the value is that of calling a fun
        stop,       // the process has been told to exit
    };

    // NOLINTNEXTLINE(google-explicit-constructor): a native simply returns its value
    constexpr Result(Term value) : word_(value) {}
    constexpr explicit Result(Other other)
        : word_(Term::marker(static_cast<std::uint64_t>(other))) {}

    constexpr bool is_value() const { return word_.is_value(); }
    constexpr Term value() const { return word_; }
    constexpr Other other() const { return static_cast<Other>(word_.payload()); }

private:
    Term word_;
};

using Args = const Term*;
using NativeBody = Result (*)(Context& context, Args args);

enum class NativeKind : std::uint8_t {
    effect,  // reads or changes the state of the process or the VM
    pure,    // the result depends on the arguments alone
    guard,   // may be used by the `guard` instruction: it only ever returns a value or raises
};

constexpr std::size_t max_guard_arity = 3;

// For a native that cannot yield: about how many steps it would take on these arguments. From
// `long_work` on, it runs on a dirty CPU thread, where it may use Context::worker() but not
// Context::host(). So may any native without effects, since those are restartable.
using WorkEstimate = std::size_t (*)(Context& context, Args args);
// It may wait for the operating system, and so is a DirtyCall on a dirty I/O thread. Of the calling
// process it sees only the pid and Attachments::resource.
constexpr std::size_t blocking_work = SIZE_MAX;

// An entry in a table of natives is a signature, a kind, a body, a description for docs/natives.md
// that can be read alone, and perhaps an estimate of its work:
//
//     {"erlang:tuple_to_list(Tuple) -> List", pure, tuple_to_list,
//      "Lists the elements of `Tuple`.", work::top_of<0>},
struct Native {
    constexpr Native(std::string_view written_signature, NativeKind its_kind, NativeBody its_body,
                     std::string_view its_summary, WorkEstimate its_work = nullptr)
        : Native(Signature::parse(written_signature), its_body, its_work) {
        kind = its_kind;
        signature_size_ = static_cast<std::uint16_t>(written_signature.size());
        summary = its_summary;
        if (kind == NativeKind::guard && arity > max_guard_arity)
            throw std::invalid_argument("a guard native has too many arguments");
    }
    // For a native with effects that the manual does not list, such as one from a plug-in.
    constexpr Native(const Signature& named, NativeBody its_body, WorkEstimate its_work)
        : module(named.module),
          name(named.name),
          body(its_body),
          work(its_work),
          arity(named.arity) {}

    // As it is written in the table, where it begins with the module's name. Otherwise empty.
    std::string_view signature() const { return {module.data(), signature_size_}; }

    std::string_view module;
    std::string_view name;
    NativeBody body;
    std::string_view summary;
    WorkEstimate work;
    std::uint32_t arity;
    NativeKind kind = NativeKind::effect;

private:
    // Not a view, since each pointer in a table is one more relocation when the program starts.
    std::uint16_t signature_size_ = 0;
};

// Whether its effect or its result can depend on when other processes run. A simulation may switch
// to another process before such a call.
bool is_on_shared_state(const Native& native);

}  // namespace joist
