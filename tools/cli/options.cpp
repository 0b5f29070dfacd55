#include "tools/cli/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "tools/cli/commands.hpp"

namespace joist::cli {
namespace {

bool exists_as(const std::filesystem::path& file, std::initializer_list<std::string> extensions) {
    std::error_code ignored;
    return std::ranges::count(extensions, file.extension().string()) != 0 &&
           std::filesystem::is_regular_file(file, ignored);
}

}  // namespace

// CLI11's own conversion reads 010 as octal, and its message does not say what is allowed.
CLI::Validator whole_number(std::size_t most) {
    const auto check = [most](std::string& text) {
        std::size_t number = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
        if (error != std::errc() || end != text.data() + text.size() || number < 1 || number > most)
            return fmt::format("'{}' is not a whole number from 1 to {}", text, most);
        text = std::to_string(number);
        return std::string();
    };
    return {check, ""};
}

CLI::Option* add_parsed(CLI::App& app, const char* name, const char* type, const char* help,
                        const std::function<void(const std::string&)>& parse) {
    const auto take = [name, parse](const std::string& text) {
        try {
            parse(text);
        } catch (const std::runtime_error& error) {
            throw CLI::ValidationError(name, error.what());
        }
    };
    return app.add_option_function<std::string>(name, take, help)->type_name(type);
}

CLI::Validator not_a_module() {
    const auto check = [](const std::string& text) {
        if (!exists_as(text, {".jasm", ".jbc", ".beam", ".erl"})) return std::string();
        return fmt::format("it takes the file to write, and would replace the module {}", text);
    };
    return {check, ""};
}

void refuse_to_replace_source(const std::filesystem::path& output) {
    if (!exists_as(output, {".jasm", ".beam", ".erl"})) return;
    throw std::runtime_error(fmt::format(
        "the output would replace the module {}; give -o another name", output.string()));
}

CLI::Option* add_sources(CLI::App& app, ProgramSources& sources) {
    sources.extensions = all_extensions();
    CLI::Option* files = app.add_option("FILE", sources.files,
                                        "A module, as .jasm, .jbc or .beam; to run, also .erl")
                             ->required()
                             ->type_name("");
    app.add_option("-L,--lib", sources.libraries, "Look for modules in DIR too; repeatable")
        ->allow_extra_args(false)
        ->check(CLI::ExistingDirectory.description(""))
        ->type_name("DIR");
    app.add_option("--plugin", sources.plugins,
                   "Load natives and drivers from a shared library; repeatable")
        ->allow_extra_args(false)
        ->type_name("FILE");
    app.add_option("--otp", sources.otp,
                   "Use the Erlang/OTP with this root, and not Joist's own standard library")
        ->type_name("DIR");
    return files;
}

void add_one_source(CLI::App& app, ProgramSources& sources) {
    add_sources(app, sources)->expected(1)->allow_extra_args(false);
}

void add_report_files(CLI::App& app, load::ReportFiles& files) {
    app.add_option("--json", files.json, "Write the summary for programs; - is standard output")
        ->check(not_a_module())
        ->type_name("FILE")
        ->group("Reports");
    app.add_option("--html", files.html, "Write a page with charts")
        ->check(not_a_module())
        ->type_name("FILE")
        ->group("Reports");
    app.add_option("--junit", files.junit, "Write the results as JUnit's XML, for CI")
        ->check(not_a_module())
        ->type_name("FILE")
        ->group("Reports");
}

}  // namespace joist::cli
