// The libFuzzer targets, one for each parser:  fuzzer --target=NAME [libFuzzer's options]
// run_fuzzer.py gives them their seeds.
#include <fmt/core.h>

#include <map>

#include "asm/formatter.hpp"
#include "loader/beam.hpp"
#include "loader/bundle.hpp"
#include "loader/jbc.hpp"
#include "loader/jbc/layout.hpp"
#include "ports/system/standard_natives.hpp"
#include "test/fuzz/script_data.hpp"
#include "test/support/simulated_vm.hpp"
#include "tools/debugger/command_syntax.hpp"
#include "tools/language_server/framing.hpp"
#include "tools/language_server/session.hpp"
#include "tools/load/extension.hpp"
#include "tools/load/grpc/framing.hpp"
#include "tools/load/http/reply.hpp"
#include "tools/load/import/importer.hpp"
#include "tools/load/streams/event_parser.hpp"
#include "tools/load/streams/websocket_frames.hpp"
#include "tools/load/transport/network.hpp"
#include "tools/runtime/application_file.hpp"
#include "vm/packet/http.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/external_decoder.hpp"
#include "vm/term/external_encoder.hpp"
#include "vm/term/hash.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

void require(bool holds, std::string_view property) {
    if (holds) return;
    fmt::print(stderr, "it does not hold that {}\n", property);
    std::abort();
}

// The VM has no files, sockets or other modules.
void verify_and_run(const std::function<Image(AtomTable&)>& read) {
    constexpr std::uint64_t steps = 60;
    constexpr Reductions slice = 25;
    test::SimulatedVm vm(
        2,
        {.max_processes = 50, .max_memory = std::size_t{16} << 20, .interpreter = {slice, true}});
    Image image = read(vm.atoms);
    auto outcome = verify(image);
    if (const auto* errors = std::get_if<std::vector<VerifyError>>(&outcome))
        return require(!describe(image, errors->front()).empty(), "an error has words");
    auto& verified = std::get<VerifiedImage>(outcome);
    assembler::disassemble(verified.image());
    if (vm.start(std::move(verified)))
        Simulator(vm.runtime, vm.simulation, {.most_steps = steps}).run();
}

void fuzz_bundle(std::string_view bytes) {
    const jbc::Bundle bundle = jbc::read_bundle(bytes);
    require(jbc::read_bundle(jbc::write_bundle(bundle)).files == bundle.files,
            "a bundle is read as it was written");
    for (const auto& [name, text] : bundle.otp ? bundle.otp->files : bundle.files)
        atoms_in_application_file(text);
}

void fuzz_bytecode(std::string_view input) {
    std::string bytes(input);
    if (bytes.size() >= jbc::header_size) {
        const std::uint32_t checksum = jbc::checksum(bytes);
        for (std::size_t i = 0; i < sizeof checksum; ++i)
            bytes[jbc::checksum_offset + i] = static_cast<char>(checksum >> 8 * i);
    }
    try {
        if (jbc::is_bundle(bytes)) return fuzz_bundle(bytes);
        verify_and_run([&bytes](AtomTable& atoms) { return jbc::read(bytes, atoms); });
    } catch (const jbc::FormatError& error) {
        require(*error.what() != '\0', "an error has words");
    }
}

void fuzz_beam(std::string_view input) {
    try {
        verify_and_run(
            [input](AtomTable& atoms) { return beam::read(input, atoms, standard_natives()); });
    } catch (const beam::FormatError& error) {
        require(*error.what() != '\0', "an error has words");
    }
}

// Each word of a command is tried as a pid and as a place.
void fuzz_debugger(std::string_view input) {
    try {
        for (const std::string& word : debugger::split_words(input)) {
            require(!word.empty(), "a word has a character");
            if (debugger::parse_pid(word)) continue;
            const debugger::Place place = debugger::parse_place(word);
            require((place.line != 0) == place.function.empty(), "a place is a line or a function");
        }
    } catch (const debugger::CommandError& error) {
        require(*error.what() != '\0', "an error has words");
    }
}

void fuzz_assembler(std::string_view input) {
    static const ImageReader reader({load::extension()});
    static const assembler::Environment environment = [] {
        assembler::Environment made = reader.assembler_environment();
        made.read_file = [](const std::filesystem::path& path) -> std::string {
            if (path.filename() == "shared.jasm") return "fn included()\nret ok\nend\n";
            throw std::runtime_error("there is no such file");
        };
        return made;
    }();
    AtomTable atoms;
    const auto assemble = [&atoms](std::string_view source) {
        return assembler::assemble(source, "fuzzed.jasm", atoms, environment);
    };
    const auto format = [](std::string_view source) {
        return assembler::format(source, "fuzzed.jasm", environment.extensions).text;
    };
    const assembler::Assembled assembled = assemble(input);
    for (const assembler::Diagnostic& diagnostic : assembled.diagnostics) render(diagnostic, false);
    const std::optional<std::string> tidy = format(input);
    require(!tidy || format(*tidy) == tidy, "fmt settles at once");
    require(assembled.image || !assembled.diagnostics.empty(), "a failure has a diagnostic");
    if (!assembled.image) return;

    const Image& image = assembled.image->image();
    const assembler::Assembled again =
        assemble(assembler::disassemble(image, environment.extensions));
    require(again.image && jbc::write(again.image->image()) == jbc::write(image),
            "the disassembly assembles to the same bytes");
    require(tidy && assemble(*tidy).image, "what assembles does so after fmt too");
}

// The input is tried as all that an editor sends, and then as the text of a document, about which
// each kind of request is made at a few positions.
void fuzz_language_server(std::string_view input) {
    ProgramSources sources{.extensions = {load::extension()}};
    sources.hooks.read = [](const std::filesystem::path&) -> std::string {
        throw std::runtime_error("there is no such file");
    };
    std::size_t answers = 0;
    const auto count = [&answers](std::string_view) { ++answers; };
    try {
        lsp::Session session(sources, count);
        session.receive(input);
        while (session.has_work()) session.work();
    } catch (const std::runtime_error&) {
        require(answers != 0, "the editor is told why the session ends");
    }

    lsp::Session session(sources, count);
    const auto send = [&session](std::string_view id, std::string_view method,
                                 std::string_view more_of_document, std::string_view more) {
        session.receive(lsp::framed(fmt::format(
            R"({{"jsonrpc":"2.0",{}"method":"{}","params":{{"textDocument":{{"uri":"a:b"{}}}{}}}}})",
            id, method, more_of_document, more)));
    };
    std::string text;
    for (const char c : input) {
        const auto byte = static_cast<unsigned char>(c);
        const bool is_plain = byte >= ' ' && c != '"' && c != '\\';
        text += is_plain ? std::string(1, c) : fmt::format("\\u{:04x}", unsigned{byte});
    }
    send(R"("id":1,)", "initialize", "", R"(,"capabilities":{})");
    send("", "textDocument/didOpen", fmt::format(R"(,"version":1,"text":"{}")", text), "");
    answers = 0;
    const std::size_t lines = std::ranges::count(input, '\n') + 1;
    for (const char* method : {"hover", "completion", "formatting"}) {
        for (const std::size_t mix : {input.size(), std::hash<std::string_view>()(input)}) {
            send(R"("id":2,)", fmt::format("textDocument/{}", method), "",
                 fmt::format(R"(,"position":{{"line":{},"character":{}}})", mix % lines, mix % 31));
        }
    }
    require(answers == 6, "each request has one response");
}

std::string encoded(Term term) {
    std::string bytes(external::measure(term, {}).value_or(external::Extent{}).bytes, '\0');
    require(!bytes.empty(), "a decoded term can be encoded");
    external::encode(term, {}, reinterpret_cast<std::uint8_t*>(bytes.data()));
    return bytes;
}

void fuzz_external_term(std::string_view input) {
    constexpr std::size_t most_shown = 1000;
    AtomTable atoms;
    LooseArena arena;
    const external::Decoded decoded = external::decode(arena, atoms, input);
    require(decoded.used <= input.size(), "no more is read than there is");
    if (!decoded.term.is_value()) return;
    to_string(decoded.term, most_shown);
    const Term again = external::decode(arena, atoms, encoded(decoded.term)).term;
    require(again.is_value() && same(again, decoded.term) &&
                std::is_eq(compare_keys(again, decoded.term)) && hash(again) == hash(decoded.term),
            "a term comes back as it was");
}

// The first three bytes choose the type and the limits.
void fuzz_packets(std::string_view input) {
    using Status = packet::Frame::Status;
    constexpr std::size_t types = static_cast<std::size_t>(packet::Type::httph_bin) + 1;
    if (input.size() < 3) return;
    const auto byte = [input](std::size_t at) { return static_cast<std::uint8_t>(input[at]); };
    const auto type = static_cast<packet::Type>(byte(0) % types);
    const packet::Limits limits{byte(1), byte(2)};
    LooseArena arena;
    for (input.remove_prefix(3); !input.empty();) {
        const packet::Frame frame = packet::measure(type, input, limits);
        if (frame.status == Status::partial)
            require(frame.size == 0 || frame.size > input.size(), "a partial packet lacks bytes");
        if (frame.status != Status::whole) return;
        require(frame.size != 0 && frame.size <= input.size() &&
                    frame.header + frame.padding <= frame.size,
                "a packet lies within the input");
        // A copy, so that a read past its end is seen.
        const std::vector<char> alone(input.begin(), input.begin() + frame.size);
        if (type >= packet::Type::http)
            to_string(packet::read_http(arena, type, {alone.data(), alone.size()}));
        input.remove_prefix(frame.size);
    }
}

// What the parser of one kind of stream makes of the input, when that comes in pieces of one size.
std::string parsed_stream(int kind, std::string_view input, std::size_t piece_size) {
    constexpr std::size_t most_bytes = 1000;
    struct Transcript final : load::FrameReader::Listener {
        void on_frame(load::FrameType opcode, std::string& payload) override {
            text += fmt::format("{} {}\n", static_cast<int>(opcode), payload);
        }
        void on_close_frame(int code, std::string_view reason) override {
            text += fmt::format("{} {}\n", code, reason);
        }
        std::string text;
    } heard;
    load::FrameReader frames(most_bytes);
    load::EventParser parser(most_bytes);
    std::vector<load::ServerEvent> events;
    load::GrpcReader grpc;
    load::MessageStream call;
    call.most_message_bytes = most_bytes;
    call.head.fields = "grpc-encoding: gzip\n";
    bool goes_on = true;
    for (std::size_t at = 0; goes_on && at < input.size(); at += piece_size) {
        const std::string_view piece = input.substr(at, piece_size);
        if (kind == 2) grpc.take_body(call, piece, {});
        goes_on = kind == 0   ? !frames.take(piece, heard)
                  : kind == 1 ? parser.take(piece, events)
                              : !call.end;
    }
    for (const auto& [type, data, id] : events)
        heard.text += fmt::format("{} {} {}\n", type, data, id);
    while (call.has_message()) heard.text += call.take_message().data + '\n';
    return heard.text + (goes_on ? "" : "refused");
}

// The first byte chooses WebSocket, server-sent events or gRPC, and the second the size of a piece.
void fuzz_streams(std::string_view input) {
    if (input.size() < 2) return;
    require(!load::load_wslay(), "wslay is installed");
    const int kind = static_cast<std::uint8_t>(input[0]) % 3;
    const std::size_t piece_size = 1 + static_cast<std::uint8_t>(input[1]);
    input.remove_prefix(2);
    require(parsed_stream(kind, input, piece_size) == parsed_stream(kind, input, input.size()),
            "how a stream is cut into pieces makes no difference");
}

// A reply whose first byte comes alone goes to the general parser, and never to the quick one.
void fuzz_http_reply(std::string_view input) {
    const auto read = [input](bool is_discarded, std::size_t first_bytes) {
        load::Reply reply;
        const auto reader = load::ReplyReader::start(reply, {false, is_discarded, 1000});
        std::string_view cause = reader->take(input.substr(0, first_bytes));
        if (cause.empty() && first_bytes < input.size())
            cause = reader->take(input.substr(first_bytes));
        if (cause.empty() && !reader->is_done()) cause = reader->take_end();
        if (!cause.empty()) return std::string(cause);
        return fmt::format("{} {} {}\n{}", reply.status, reader->keeps_alive(), reply.fields,
                           reply.body);
    };
    for (const bool is_discarded : {false, true}) {
        require(read(is_discarded, input.size()) == read(is_discarded, 1),
                "both parsers read a reply alike");
    }
}

// The text is tried as a proxy, a list of hosts and a fixed address.
void fuzz_routes(std::string_view input) {
    const load::Proxy proxy = load::Proxy::parse(input, "--proxy");
    require(proxy.problem.empty() != proxy.endpoint.host.empty(),
            "a proxy has a host or a problem");
    require(std::ranges::count(proxy.authorization, '\n') <= 1, "a password stays in its header");
    const load::HostList hosts(input);
    for (const char* host : {"www.shop.test", "10.1.2.3", "fe80::1"}) hosts.covers({host, 80});
    try {
        require(!load::FixedHost::parse(input).addresses.empty(), "a fixed host has an address");
    } catch (const std::runtime_error& error) {
        require(*error.what() != '\0', "an error has words");
    }
}

void fuzz_import(std::string_view input) {
    try {
        require(load::import_script(input, "fuzzed", {}).source.starts_with(".module fuzzed\n"),
                "an import gives a module");
    } catch (const std::runtime_error& error) {
        require(*error.what() != '\0', "an error has words");
    }
}

void fuzz_selectors(std::string_view input) {
    require(test::scan_agrees_with_tree(input), "the scan of tags finds what the tree has");
}

void fuzz_feeders(std::string_view input) {
    require(test::feeder_gives_its_rows(input), "a feeder gives each row once, or names its file");
}

using Target = void (*)(std::string_view input);

Target& chosen() {
    static Target target = nullptr;
    return target;
}

}  // namespace
}  // namespace joist

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
    using namespace joist;
    const std::map<std::string_view, Target> targets{
        {"--target=assembler", fuzz_assembler},
        {"--target=bytecode", fuzz_bytecode},
        {"--target=beam", fuzz_beam},
        {"--target=external_term", fuzz_external_term},
        {"--target=selectors", fuzz_selectors},
        {"--target=feeders", fuzz_feeders},
        {"--target=streams", fuzz_streams},
        {"--target=import", fuzz_import},
        {"--target=debugger", fuzz_debugger},
        {"--target=language_server", fuzz_language_server},
        {"--target=http_reply", fuzz_http_reply},
        {"--target=routes", fuzz_routes},
        {"--target=packets", fuzz_packets}};
    require(*count > 1 && targets.contains((*words)[1]), "the first argument names a target");
    chosen() = targets.at((*words)[1]);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    joist::chosen()({reinterpret_cast<const char*>(data), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
