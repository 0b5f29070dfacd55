#include "tools/load/import/importer.hpp"

#include <fmt/format.h>

#include "asm/assembler.hpp"
#include "asm/formatter.hpp"
#include "tools/load/extension.hpp"
#include "tools/load/import/curl.hpp"
#include "tools/load/import/har.hpp"
#include "tools/load/import/openapi.hpp"
#include "tools/runtime/image_reader.hpp"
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

Journey read_journey(std::string_view text, std::span<const std::string> hosts) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    if (!is_utf8(text)) throw std::runtime_error("it is not UTF-8; save it as that");
    const auto refuse_hosts = [hosts] {
        if (!hosts.empty()) throw std::runtime_error("--host is only for a HAR file");
    };
    if (starts_with_curl(text)) return refuse_hosts(), read_curl(text);
    const bool is_json = without_outer_spaces(text.substr(0, 4096)).starts_with('{');
    const Document document =
        is_json ? read_json_document(text) : read_yaml_document(std::string(text));
    if (document.contains("log")) return read_har(document, hosts);
    if (!document.contains("openapi") && !document.contains("swagger"))
        throw std::runtime_error("it is not a HAR file, an OpenAPI document or a curl command");
    refuse_hosts();
    return read_openapi(document);
}

}  // namespace

ImportedScript import_script(std::string_view input, std::string_view module,
                             std::span<const std::string> hosts) {
    ImportedScript script = write_script(read_journey(input, hosts), module);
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
