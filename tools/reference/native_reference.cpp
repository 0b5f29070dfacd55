// Writes docs/natives.md, from the tables of natives and the `%%` comments of the built-in modules.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "ports/system/standard_natives.hpp"
#include "tools/builtin_modules/builtin_modules.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/reference/function_rows.hpp"
#include "tools/reference/reference_pages.hpp"
#include "tools/reference/table_cell.hpp"

namespace joist {
namespace {

constexpr const char* natives_head = R"(# Natives

<!-- Made by `joist reference natives` from the tables of natives in vm/natives, ports/system and
tools/load/natives, and from the `%%` comments in tools/builtin_modules. -->

Natives are the functions that Joist itself provides. They are called like those of any module:
`N = call erlang:length(List)`. Those with Erlang's names have Erlang's results and error reasons, within
what their row says; an item or an option that Joist does not have raises `badarg`.

| in a row | means |
|---|---|
| `IoData` | a binary, or nested lists of bytes and binaries |
| `String` | a list of characters |
| `no_return` | the call never returns |
| guard | the native keeps the caller's X registers, and its call may have an `else` label |
| pure | the result depends on the arguments alone |
| dirty | the native moves to a [dirty thread](scheduler.md#long-work) when it has much to do, or may block. Others that take long, such as `term_to_binary`, yield or move there part-way |

`console` and `joist` are Joist's own, and so are `http` and `load`, which only [load tests](load-tests.md) have.
`gen_tcp`, `gen_udp` and `ssl` are written in assembly; [ports.md](ports.md) has their options.
`joist_internal` and `erts_internal` serve other modules, and are not for programs.

## Contents
)";

// The only module that is too long to read without headings of its own.
constexpr std::string_view module_with_subjects = "erlang";

FunctionRow row_of(const Native& native, std::string_view subject) {
    std::string kind = native.kind == NativeKind::guard  ? "guard"
                       : native.kind == NativeKind::pure ? "pure"
                                                         : "";
    if (native.work != nullptr) kind += kind.empty() ? "dirty" : ", dirty";
    return {Signature::parse(native.signature()),
            native.module == module_with_subjects ? subject : "", kind,
            std::string(native.summary)};
}

// A run of lines that begin with `%%` is a signature, and then a description.
void add_documented_functions(std::string_view source, std::vector<FunctionRow>& rows) {
    constexpr std::string_view mark = "%% ";
    bool is_in_comment = false;
    while (!source.empty()) {
        const std::string_view line = source.substr(0, source.find('\n'));
        source.remove_prefix(std::min(line.size() + 1, source.size()));
        const bool continues = std::exchange(is_in_comment, line.starts_with(mark));
        if (!is_in_comment) continue;
        if (continues) {
            std::string& description = rows.back().description;
            if (!description.empty()) description += ' ';
            description += line.substr(mark.size());
        } else {
            rows.push_back({Signature::parse(line.substr(mark.size())), {}, {}, {}});
        }
    }
}

std::string link_to_heading(std::string_view heading) {
    std::string anchor;
    for (const char c : heading) {
        if (c == ' ') {
            anchor += '-';
        } else if (c != ',') {
            anchor += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        }
    }
    return fmt::format("[{}](#{})", heading, anchor);
}

}  // namespace

std::vector<FunctionRow> function_rows() {
    std::vector<FunctionRow> rows;
    for (const NativeGroup& group : standard_natives().groups()) {
        for (const Native& native : group.natives) rows.push_back(row_of(native, group.subject));
    }
    for (const Native* native : load::all_natives()) rows.push_back(row_of(*native, {}));
    for (const BuiltinModule& module : builtin_modules())
        add_documented_functions(module.source, rows);
    std::ranges::sort(rows, {}, [](const FunctionRow& row) {
        return std::tuple(row.signature.module, row.subject, row.signature.name,
                          row.signature.arity);
    });
    return rows;
}

std::string native_reference() {
    std::vector<std::string> module_links;
    std::vector<std::string> subject_links;
    std::string tables;
    std::string_view module;
    std::string_view subject;
    for (const FunctionRow& row : function_rows()) {
        const bool is_new_module =
            std::exchange(module, row.signature.module) != row.signature.module;
        const bool is_new_subject = std::exchange(subject, row.subject) != row.subject;
        if (is_new_module) {
            module_links.push_back(link_to_heading(module));
            tables += fmt::format("\n## {}\n", module);
        }
        if (is_new_subject && !subject.empty()) {
            subject_links.push_back(link_to_heading(subject));
            tables += fmt::format("\n### {}\n", subject);
        }
        if (is_new_module || is_new_subject)
            tables += "\n| function | result | kind | meaning |\n|---|---|---|---|\n";
        tables +=
            fmt::format("| `{}` | `{}` | {} | {} |\n", table_cell(row.signature.call),
                        table_cell(row.signature.result), row.kind, table_cell(row.description));
    }
    return fmt::format("{}\nModules:\n{}\n\nThe module `{}` by subject:\n{}\n{}", natives_head,
                       fmt::join(module_links, " ·\n"), module_with_subjects,
                       fmt::join(subject_links, " ·\n"), tables);
}

}  // namespace joist
