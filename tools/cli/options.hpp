// Kinds of option, and groups of options, that several commands have. For the main thread.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <string>

#include "tools/load/reports/reports.hpp"
#include "tools/runtime/program_sources.hpp"

namespace joist::cli {

// Accepts a decimal number from 1 to `most`.
CLI::Validator whole_number(std::size_t most);

CLI::Option* add_number(CLI::App& app, const char* name, auto& value, std::size_t most,
                        const char* help) {
    return app.add_option(name, value, help)->transform(whole_number(most))->type_name("N");
}

// An option whose text `parse` reads. It throws std::runtime_error for a text that it cannot take.
CLI::Option* add_parsed(CLI::App& app, const char* name, const char* type, const char* help,
                        const std::function<void(const std::string&)>& parse);

// Refuses the name of an existing module's file for an output. An option whose value is forgotten
// takes the next word, which is likely to be one of the program's files.
CLI::Validator not_a_module();

// Throws std::runtime_error if bytecode written to that file would replace source or a .beam file.
void refuse_to_replace_source(const std::filesystem::path& output);

// FILE..., -L, --plugin and --otp. Returns the first. It also adds to the sources the extensions
// that `joist` is built with, so that every command can read a script for a load test.
CLI::Option* add_sources(CLI::App& app, ProgramSources& sources);

// As add_sources(), for a command that takes exactly one file.
void add_one_source(CLI::App& app, ProgramSources& sources);

// --json, --html and --junit.
void add_report_files(CLI::App& app, load::ReportFiles& files);

}  // namespace joist::cli
