// Between the protocol's JSON and the server's own types. Only session.cpp includes this, since the
// library's header is slow to compile. Any thread may use it.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>
#include <string>

#include "tools/language_server/checker.hpp"
#include "tools/language_server/completion.hpp"

namespace joist::lsp {

using Json = nlohmann::json;

enum class ErrorCode : std::int32_t {
    parse_error = -32700,
    invalid_request = -32600,
    method_not_found = -32601,
    invalid_params = -32602,
    server_not_initialized = -32002,
    request_failed = -32803,
};

struct RequestError : std::runtime_error {
    RequestError(ErrorCode its_code, const std::string& message)
        : std::runtime_error(message), code(its_code) {}

    ErrorCode code;
};

// What lies at that path of members, or JSON's null if any of them is missing.
inline const Json& member(const Json& object, std::initializer_list<const char*> path) {
    static const Json absent;
    const Json* value = &object;
    for (const char* name : path) {
        const auto found = value->find(name);
        if (found == value->end()) return absent;
        value = &*found;
    }
    return *value;
}

// These three throw RequestError if the member is missing, or of another type.

inline const std::string& string_in(const Json& object, const char* name) {
    const Json& value = member(object, {name});
    if (value.is_string()) return value.get_ref<const std::string&>();
    throw RequestError(ErrorCode::invalid_params, fmt::format("`{}` must be a string", name));
}

inline std::int32_t integer_in(const Json& object, const char* name, std::int32_t least) {
    const Json& value = member(object, {name});
    if (value.is_number_integer() && value.get<double>() >= least) {
        // Some editors write the end of a line as the largest number that they have.
        return static_cast<std::int32_t>(std::min<double>(value.get<double>(), INT32_MAX));
    }
    throw RequestError(ErrorCode::invalid_params,
                       fmt::format("`{}` must be an integer of at least {}", name, least));
}

inline Position position_in(const Json& object, const char* name) {
    const Json& position = member(object, {name});
    return {static_cast<std::uint32_t>(integer_in(position, "line", 0)),
            static_cast<std::uint32_t>(integer_in(position, "character", 0))};
}

inline Json json_of(Position position) {
    return {{"line", position.line}, {"character", position.character}};
}

inline Json json_of(Range range) {
    return {{"start", json_of(range.start)}, {"end", json_of(range.end)}};
}

inline Json json_of(const FileFindings& file) {
    Json diagnostics = Json::array();
    for (const Finding& finding : file.findings) {
        diagnostics.push_back({{"range", json_of(finding.range)},
                               {"severity", finding.severity == assembler::Severity::error ? 1 : 2},
                               {"source", "joist"},
                               {"message", finding.message}});
    }
    Json params{{"uri", file.uri}, {"diagnostics", std::move(diagnostics)}};
    if (file.version) params["version"] = *file.version;
    return params;
}

// A user's text only ever goes into `code`, and no run of backquotes in it can end its block.
inline Json markup_of(std::span<const Explanation> explanations, bool is_markdown) {
    std::string text;
    const auto add = [&text](const std::string& part) {
        text += (text.empty() || part.empty() ? "" : "\n\n") + part;
    };
    for (const auto& [code, prose] : explanations) {
        std::string fence = "```";
        while (code.find(fence) != std::string::npos) fence += '`';
        add(is_markdown && !code.empty() ? fmt::format("{0}jasm\n{1}\n{0}", fence, code) : code);
        add(prose);
    }
    return {{"kind", is_markdown ? "markdown" : "plaintext"}, {"value", text}};
}

inline Json json_of(const Completion& completion, bool is_markdown) {
    Json items = Json::array();
    for (const CompletionItem& offered : completion.items) {
        Json item{
            {"label", offered.label},
            {"kind", static_cast<int>(offered.kind)},
            {"textEdit", {{"range", json_of(completion.range)}, {"newText", offered.insertion}}}};
        if (!offered.explanations.empty())
            item["documentation"] = markup_of(offered.explanations, is_markdown);
        items.push_back(std::move(item));
    }
    return items;
}

}  // namespace joist::lsp
