// The natives of plug-ins, and the terms that they see.
#include <cmath>
#include <list>

#include "ports/plugins/plugins.hpp"
#include "vm/assert.hpp"
#include "vm/native_api/context.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/number.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the header names it
struct joist_call {
    joist::Context& context;
    std::list<joist::Bytes> binaries{};
    std::vector<joist::Term> next_arguments{};
    bool yields = false;
    joist::Term error = joist::Term::none();

    joist_term made(joist::Term term) {
        using namespace joist;
        if (term.is_value()) return term.bits();
        error = term == Term::too_large() ? "system_limit"_atom : "badarg"_atom;
        return Term::nil().bits();
    }
};

namespace joist {
namespace {

Term term_of(joist_term word) { return Term::from_bits(word); }
std::span<const Term> terms_of(const joist_term* words, std::size_t size) {
    return {reinterpret_cast<const Term*>(words), size};
}

void add_getters(joist_api& api) {
    api.get_integer = [](joist_term term, std::int64_t* value) -> int {
        const std::optional<std::int64_t> found = number::to_int64(term_of(term));
        if (found) *value = *found;
        return found ? 1 : 0;
    };
    api.get_float = [](joist_term term, double* value) -> int {
        if (!term_of(term).is_float()) return 0;
        *value = term_of(term).float_value();
        return 1;
    };
    api.get_atom = [](joist_term term, const char** text, std::size_t* size) -> int {
        if (!term_of(term).is_atom()) return 0;
        std::tie(*text, *size) =
            std::pair(atom_text(term_of(term)).data(), atom_text(term_of(term)).size());
        return 1;
    };
    api.get_binary = [](joist_call* call, joist_term term, const std::uint8_t** bytes,
                        std::size_t* size) -> int {
        if (!bits::is_binary(term_of(term))) return 0;
        const Bytes& found = call->binaries.emplace_back(term_of(term));
        std::tie(*bytes, *size) = std::pair(found.data(), found.size());
        return 1;
    };
    api.get_tuple = [](joist_term term, const joist_term** elements, std::size_t* size) -> int {
        if (!term_of(term).is_tuple()) return 0;
        std::tie(*elements, *size) =
            std::pair(reinterpret_cast<const joist_term*>(term_of(term).fields().data()),
                      term_of(term).arity());
        return 1;
    };
    api.get_cell = [](joist_term term, joist_term* head, joist_term* tail) -> int {
        if (!term_of(term).is_cons()) return 0;
        std::tie(*head, *tail) =
            std::pair(term_of(term).head().bits(), term_of(term).tail().bits());
        return 1;
    };
}

void add_makers(joist_api& api) {
    api.make_integer = [](joist_call* call, std::int64_t value) {
        return call->made(number::from_int64(call->context.heap(), value));
    };
    api.make_float = [](joist_call* call, double value) {
        return call->made(std::isfinite(value) ? call->context.heap().flonum(value) : Term::none());
    };
    api.make_atom = [](joist_call* call, const char* text) {
        return call->made(is_utf8(text) ? call->context.atoms().intern(text, AtomTable::Use::data)
                                        : Term::none());
    };
    api.make_binary = [](joist_call* call, const void* bytes, std::size_t size) {
        return call->made(
            bits::from_bytes(call->context.heap(), {static_cast<const char*>(bytes), size}));
    };
    api.make_tuple = [](joist_call* call, const joist_term* elements, std::size_t size) {
        return call->made(size <= max_tuple_arity
                              ? call->context.heap().tuple(terms_of(elements, size))
                              : Term::too_large());
    };
    api.make_list = [](joist_call* call, const joist_term* elements, std::size_t size) {
        return call->made(call->context.heap().list(terms_of(elements, size)));
    };
}

}  // namespace

void add_term_functions(joist_api& api) {
    add_getters(api);
    add_makers(api);
    api.raise_error = [](joist_call* call, joist_term reason) {
        return (call->error = term_of(reason)).bits();
    };
    api.yield = [](joist_call* call, const joist_term* arguments) {
        const std::span<const Term> next = terms_of(arguments, call->context.native().arity);
        call->next_arguments.assign(next.begin(), next.end());
        call->yields = true;
        return Term::nil().bits();
    };
    api.charge = [](joist_call* call, std::size_t steps) -> int {
        const std::size_t left = call->context.steps_left();
        call->context.charge(std::min(steps, left));
        return steps < left ? 1 : 0;
    };
}

// A dirty native that asks to yield is called again at once, since it holds up no scheduler.
Result run_plugin_native(Context& context, Args args) {
    const joist_native& source = *static_cast<const PluginNative&>(context.native()).source;
    JOIST_ASSERT(context.native().body == run_plugin_native &&
                 context.native().arity == source.arity);
    joist_call call{context};
    const Term value =
        term_of(source.body(&plugin_api(), &call, reinterpret_cast<const joist_term*>(args)));
    if (call.error.is_value()) return context.error(call.error);
    if (!call.yields) return value;
    if (source.kind != JOIST_PLAIN) return run_plugin_native(context, call.next_arguments.data());
    context.charge(context.steps_left());
    return context.resume(run_plugin_native, call.next_arguments);
}

}  // namespace joist
