#include "tools/image_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "loader/beam.hpp"
#include "loader/jbc.hpp"
#include "tools/files.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/plan/settings.hpp"
#include "tools/load/plan/statuses.hpp"
#include "tools/load/plan/threshold.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;

// There is nowhere to tell of a failure.
void to_standard_error(const std::string& text) {
    static_cast<void>(std::fputs(text.c_str(), stderr));
}

void report_file_error(const fs::path& path, std::string_view message) {
    to_standard_error(fmt::format("{}: error: {}\n", path.string(), message));
}

std::optional<ImageFile> from_bytecode(const fs::path& path, Image image) {
    auto outcome = verify(image);
    if (auto* verified = std::get_if<VerifiedImage>(&outcome)) {
        return ImageFile{path, std::move(*verified), {}};
    }
    for (const VerifyError& error : std::get<std::vector<VerifyError>>(outcome)) {
        report_file_error(path, describe(image, error));
    }
    return std::nullopt;
}

std::string fault_in(const std::function<void()>& reading) {
    try {
        reading();
    } catch (const std::runtime_error& error) {
        return error.what();
    }
    return {};
}

}  // namespace

assembler::Environment assembler_environment(ExportTest is_exported) {
    assembler::Environment made{{}, read_file, std::move(is_exported)};
    made.natives.reserve(all_natives().size());
    for (const Native* native : all_natives()) {
        made.natives.push_back({std::string(native->module), std::string(native->name),
                                native->arity, native->kind == NativeKind::guard});
    }
    for (const Native* native : load::all_natives()) {
        made.natives.push_back(
            {std::string(native->module), std::string(native->name), native->arity, false, true});
    }
    made.judge_settings = [](std::span<const std::pair<std::string, std::string>> pairs) {
        return fault_in([pairs] {
            load::Settings settings;
            for (const auto& [key, text] : pairs) settings.set(key, text);
        });
    };
    made.judge_threshold = [](std::string_view rule) {
        return fault_in([rule] { load::Threshold::parse(rule); });
    };
    made.judge_statuses = [](std::string_view list) {
        return fault_in([list] { load::Statuses::parse(list); });
    };
    return made;
}

void report_diagnostic(const assembler::Diagnostic& diagnostic) {
    const bool colour = isatty(STDERR_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
    to_standard_error(assembler::render(diagnostic, colour));
}

void report_error(std::string_view message) {
    to_standard_error(fmt::format("joist: error: {}\n", message));
}

std::optional<ImageFile> open_source(const fs::path& path, std::string_view text, AtomTable& atoms,
                                     const ExportTest& is_exported) {
    assembler::Assembled assembled =
        assembler::assemble(text, path, atoms, assembler_environment(is_exported));
    for (const assembler::Diagnostic& diagnostic : assembled.diagnostics)
        report_diagnostic(diagnostic);
    if (!assembled.image) return std::nullopt;
    return ImageFile{path, std::move(*assembled.image), std::move(assembled.import_uses)};
}

std::optional<ImageFile> open_bytecode(const fs::path& path, std::string_view bytes,
                                       AtomTable& atoms) {
    try {
        const bool is_own =
            jbc::has_magic(bytes) || (path.extension() == ".jbc" && !beam::has_magic(bytes));
        return from_bytecode(path, is_own ? jbc::read(bytes, atoms) : beam::read(bytes, atoms));
    } catch (const std::runtime_error& error) {
        report_file_error(path, error.what());
    }
    return std::nullopt;
}

std::optional<ImageFile> open_image(const fs::path& path, AtomTable& atoms,
                                    const ExportTest& is_exported) {
    try {
        const std::string bytes = read_file(path);
        if (path.extension() == ".jbc" || path.extension() == ".beam" || jbc::has_magic(bytes) ||
            beam::has_magic(bytes))
            return open_bytecode(path, bytes, atoms);
        if (path.extension() != ".erl") return open_source(path, bytes, atoms, is_exported);
        report_file_error(path,
                          "this is Erlang source, which only `joist run` and `joist explore` "
                          "compile; use `erlc`, and give Joist the .beam file");
    } catch (const std::runtime_error& error) {
        report_error(error.what());
    }
    return std::nullopt;
}

void report_import(const ImageFile& file, std::uint32_t import, assembler::Severity severity,
                   const std::string& message, const std::string& suggestion) {
    const auto use = std::ranges::find(file.import_uses, import, &assembler::ImportUse::import);
    if (use != file.import_uses.end())
        return report_diagnostic({severity, use->place, message, suggestion});
    to_standard_error(fmt::format("{}: {}: {}\n{}{}", file.path.string(),
                                  severity == assembler::Severity::error ? "error" : "warning",
                                  message, suggestion, suggestion.empty() ? "" : "\n"));
}

}  // namespace joist
