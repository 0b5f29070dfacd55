// Pids, ports and references: their node, and their text.
#include <charconv>

#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/node.hpp"
#include "vm/term/print.hpp"
#include "vm/term/resource_directory.hpp"
#include "vm/term/type_test.hpp"

namespace joist::natives {
namespace {

Result this_node(Context& context, Args /*args*/) { return context.node().name; }

Result node_of(Context& context, Args args) {
    if (args[0].is_foreign()) return foreign_node_name(args[0]);
    const bool has_node = args[0].is_pid() || args[0].is_port() || args[0].is_reference();
    return has_node ? this_node(context, args) : context.badarg();
}

template <TypeTest type>
Result to_list(Context& context, Args args) {
    if (!passes(type, args[0])) return context.badarg();
    if (ResourceDirectory* resources = context.resources()) resources->list(args[0]);
    return byte_list(context.heap(), to_string(args[0]));
}

// Reads `opening`, then `count` numbers with dots between them, then ">".
template <std::size_t count>
std::optional<std::array<std::uint64_t, count>> read_numbers(Term list, std::string_view opening) {
    const auto text = text_of_byte_list(list);
    if (!text || !text->starts_with(opening)) return std::nullopt;
    std::array<std::uint64_t, count> numbers{};
    const char* at = text->data() + opening.size();
    const char* const end = text->data() + text->size();
    for (std::size_t i = 0; i < count; ++i) {
        const auto [stop, error] = std::from_chars(at, end, numbers[i]);
        const char closing = i + 1 == count ? '>' : '.';
        if (error != std::errc() || stop == end || *stop != closing) return std::nullopt;
        at = stop + 1;
    }
    if (at != end) return std::nullopt;
    return numbers;
}

Result list_to_pid(Context& context, Args args) {
    const auto numbers = read_numbers<2>(args[0], "<0.");
    if (!numbers) return context.badarg();
    return context.checked(pid_numbered(numbers->front(), numbers->back()));
}

Result list_to_port(Context& context, Args args) {
    const auto numbers = read_numbers<1>(args[0], "#Port<0.");
    if (!numbers) return context.badarg();
    return context.checked(port_numbered(numbers->front()));
}

// A reference whose text this run cannot have printed is taken for one of an unnamed BEAM.
template <std::size_t count>
Term reference_of_beam(Context& context, Term list) {
    const auto numbers = read_numbers<count>(list, "#Ref<0.");
    if (!numbers) return Term::none();
    Identifier reference{Box::foreign_reference, {context.node().name, 0}, {}, count};
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t word = (*numbers)[count - 1 - i];
        if (word > UINT32_MAX) return Term::none();
        reference.words[i] = static_cast<std::uint32_t>(word);
    }
    return make_identifier(context.heap(), reference, context.node());
}

Result list_to_ref(Context& context, Args args) {
    const auto numbers = read_numbers<3>(args[0], "#Ref<0.");
    if (!numbers) return context.checked(reference_of_beam<5>(context, args[0]));
    const auto [printed, high, low] = *numbers;
    const Term note = note_printed_as(printed);
    if (!note.is_value() || high > max_reference_id >> 32 || low > UINT32_MAX)
        return context.checked(reference_of_beam<3>(context, args[0]));
    const Term reference = make_reference(context.heap(), ReferenceId{high << 32 | low}, note);
    ResourceDirectory* resources = context.resources();
    return resources != nullptr ? resources->restore(context.heap(), reference) : reference;
}

using enum NativeKind;

constexpr auto identifiers_natives = std::to_array<Native>({
    {"erlang:node() -> nonode@nohost", guard, this_node,
     "Returns the name of this node, which never changes since Joist has no distribution."},
    {"erlang:node(Identifier) -> Node", guard, node_of,
     "Returns the node that a pid, a port or a reference belongs to."},
    {"erlang:pid_to_list(Pid) -> String", pure, to_list<TypeTest::pid>,
     "Returns the text that `Pid` is printed as."},
    {"erlang:port_to_list(Port) -> String", pure, to_list<TypeTest::port>,
     "Returns the text that `Port` is printed as."},
    {"erlang:ref_to_list(Reference) -> String", pure, to_list<TypeTest::reference>,
     "Returns the text that `Reference` is printed as."},
    {"erlang:list_to_pid(String) -> Pid", pure, list_to_pid,
     "Returns the local pid that is printed as `String`."},
    {"erlang:list_to_port(String) -> Port", pure, list_to_port,
     "Returns the local port that is printed as `String`."},
    {"erlang:list_to_ref(String) -> Reference", pure, list_to_ref,
     "Returns the reference that is printed as `String`."},
});

}  // namespace

NativeGroup groups::identifiers() { return {"Pids, ports and references", identifiers_natives}; }

}  // namespace joist::natives
