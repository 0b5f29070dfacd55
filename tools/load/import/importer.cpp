#include "tools/load/import/importer.hpp"

#include <fmt/format.h>

#include "asm/assembler.hpp"
#include "asm/formatter.hpp"
#include "tools/load/extension.hpp"
#include "tools/load/import/curl.hpp"
#include "tools/load/import/har.hpp"
#include "tools/load/import/openapi.hpp"
#include "tools/runtime/image_reader.hpp"
#include "tools/text/byte_order_mark.hpp"
#include "tools/text/printable.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

// Shell scripts and YAML both have comments that start with `#`.
bool starts_with_curl(std::string_view text) {
    while (!text.empty()) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n$"), text.size()));
        if (!text.starts_with('#')) break;
        text.remove_prefix(std::min(text.find('\n'), text.size()));
    }
    const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n"));
    return word.ends_with("curl") || word.ends_with("curl.exe");
}

// A browser writes half of a UTF-16 pair where it has cut a text short. JSON allows that, but the
// parser does not, so each becomes U+FFFD.
std::string without_lone_surrogates(std::string_view json) {
    constexpr std::size_t escape_size = 6;
    std::string text(json);
    const auto has_half = [json](std::size_t at, std::string_view digits) {
        return at + escape_size <= json.size() && json.substr(at, 2) == "\\u" &&
               (json[at + 2] == 'd' || json[at + 2] == 'D') &&
               digits.find(json[at + 3]) != std::string_view::npos;
    };
    constexpr std::string_view high = "89abAB";
    constexpr std::string_view low = "cdefCDEF";
    for (std::size_t at = 0; (at = json.find('\\', at)) != std::string_view::npos; at += 2) {
        if (has_half(at, high) && has_half(at + escape_size, low)) {
            at += escape_size;
        } else if (has_half(at, high) || has_half(at, low)) {
            text.replace(at, escape_size, "\\ufffd");
        }
    }
    return text;
}

Journey read_journey(std::string_view text, std::span<const std::string> hosts) {
    text = without_byte_order_mark(text);
    if (text.find('\r') != std::string_view::npos && text.find('\n') == std::string_view::npos)
        throw std::runtime_error("its lines end in carriage returns; save it with line feeds");
    if (!is_utf8(text)) throw std::runtime_error("it is not UTF-8; save it as that");
    const auto refuse_hosts = [hosts] {
        if (!hosts.empty()) throw std::runtime_error("--host is only for a HAR file");
    };
    if (starts_with_curl(text)) return refuse_hosts(), read_curl(text);
    const bool is_json = without_outer_spaces(text.substr(0, 4096)).starts_with('{');
    const Document document = is_json ? read_json_document(without_lone_surrogates(text))
                                      : read_yaml_document(std::string(text));
    if (document.contains("log")) return read_har(document, hosts);
    if (!document.contains("openapi") && !document.contains("swagger"))
        throw std::runtime_error("it is not a HAR file, an OpenAPI document or a curl command");
    refuse_hosts();
    return read_openapi(document);
}

}  // namespace

ImportedScript import_script(std::string_view input, std::string_view module,
                             std::span<const std::string> hosts) {
    const Journey journey = read_journey(input, hosts);
    ImportedScript script = write_script(journey, module);
    for (const auto& [placeholder, parameter] : journey.parameters) {
        if (script.source.find(placeholder) == std::string::npos) continue;
        throw std::runtime_error(
            fmt::format("the variable `{}` can stand for a value, but not for a method or a name",
                        printable(parameter.name)));
    }
    // A request can still be past a limit of the language, such as that on nesting.
    const ImageReader reader({extension()});
    const assembler::Environment environment = reader.assembler_environment();
    AtomTable atoms;
    const assembler::Assembled assembled =
        assembler::assemble(script.source, "script.jasm", atoms, environment);
    if (!assembled.image) {
        throw std::runtime_error("it makes no valid script: " +
                                 printable(assembled.diagnostics.front().message));
    }
    script.source = *assembler::format(script.source, "script.jasm", environment.extensions).text;
    return script;
}

}  // namespace joist::load
