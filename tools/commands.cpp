// The commands that run nothing.
#include "tools/commands.hpp"

#include <cstdio>

#include "asm/formatter.hpp"
#include "loader/jbc.hpp"
#include "tools/exit_code.hpp"
#include "tools/files.hpp"
#include "tools/module_loader.hpp"

namespace joist {
namespace {

// The loader knows what the modules that it imports have.
std::optional<ImageFile> open_only_file(const Sources& sources, AtomTable& atoms) {
    CodeTable code(interpreter_stubs());
    return ModuleLoader(atoms, code, sources).open_alone(sources.files.front());
}

}  // namespace

int asm_command(const Sources& sources, const std::filesystem::path& output) {
    const std::filesystem::path& source = sources.files.front();
    std::error_code ignored;
    if (std::filesystem::equivalent(source, output, ignored)) {
        throw std::runtime_error("the output, " + output.string() + ", is the source itself");
    }
    AtomTable atoms;
    const std::optional<ImageFile> file = open_only_file(sources, atoms);
    if (!file) return exit_code::bad_input;
    write_file(output, jbc::write(file->verified.image()));
    return exit_code::success;
}

int dis_command(const Sources& sources) {
    AtomTable atoms;
    const std::optional<ImageFile> opened = open_only_file(sources, atoms);
    if (!opened) return exit_code::bad_input;
    return print_command(assembler::disassemble(opened->verified.image()));
}

int fmt_command(const std::vector<std::filesystem::path>& files, bool only_checks) {
    int code = exit_code::success;
    for (const std::filesystem::path& file : files) {
        if (file.extension() != ".jasm")
            throw std::runtime_error(file.string() + " is not a .jasm file");
        const std::string source = read_file(file);
        const assembler::Formatted formatted = assembler::format(source, file);
        std::ranges::for_each(formatted.diagnostics, report_diagnostic);
        if (!formatted.text) {
            code = exit_code::bad_input;
        } else if (*formatted.text != source && only_checks) {
            print_command(file.string() + '\n');
            code = std::max<int>(code, exit_code::failure);
        } else if (*formatted.text != source) {
            write_file(file, *formatted.text);
        }
    }
    return code;
}

int print_command(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
        std::fflush(stdout) != 0) {
        // A reader such as `head` has all that it wants.
        if (errno == EPIPE) return exit_code::success;
        throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return exit_code::success;
}

int check_command(const Sources& sources) {
    AtomTable atoms;
    CodeTable code(interpreter_stubs());
    return ModuleLoader(atoms, code, sources).check_files() ? exit_code::success
                                                            : exit_code::bad_input;
}

}  // namespace joist
