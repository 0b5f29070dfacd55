#include "tools/load/plan/compiled_sources.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <set>
#include <stdexcept>
#include <system_error>

#include "tools/text/files.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

// Each program compiles its arguments into a folder, and writes there the file `manifest`. An entry
// of that is a letter, a path and a zero byte. The letter is `m` for a module, `f` for a file that
// was read, and `l` for a folder of modules that the code may need.
constexpr const char* erlang_program = R"(
    [Out | Files] = init:get_plain_arguments(),
    Compile = fun(File) ->
        case compile:file(File, [binary, report]) of
            {ok, Module, Bytes} ->
                Beam = filename:join(Out, atom_to_list(Module) ++ ".beam"),
                ok = file:write_file(Beam, Bytes),
                {ok, Forms} = epp:parse_file(File, [".", filename:dirname(File)], []),
                [[$m, Beam, 0] | [[$f, Name, 0] || {attribute, _, file, {Name, _}} <- Forms,
                                  filelib:is_regular(Name), not lists:prefix(code:root_dir(), Name)]];
            _ -> halt(1)
        end
    end,
    Entries = unicode:characters_to_binary(lists:map(Compile, Files), unicode,
                                           file:native_name_encoding()),
    ok = file:write_file(filename:join(Out, "manifest"), Entries),
    halt().)";

// The script's module is the one in the first file that declares a test, or else the outermost.
constexpr const char* elixir_program = R"(
    [out, natives | files] = System.argv()
    Code.put_compiler_option(:no_warn_undefined, Enum.map(String.split(natives), &String.to_atom/1))
    Code.prepend_path(out)
    modules =
      case Kernel.ParallelCompiler.compile_to_path(files, out, return_diagnostics: true) do
        {:ok, modules, _} -> modules
        _ -> System.halt(1)
      end
    rank = fn module ->
      {to_string(module.module_info(:compile)[:source]) != Path.expand(hd(files)),
       not function_exported?(module, :load_test, 0), byte_size(to_string(module))}
    end
    folders = Enum.map(:code.get_path(), &Path.expand/1) -- [Path.expand(out), File.cwd!()]
    File.write!(Path.join(out, "manifest"), [
      for(module <- Enum.sort_by(modules, rank), do: ["m", Path.join(out, "#{module}.beam"), 0]),
      for(file <- Code.required_files(), do: ["f", Path.relative_to_cwd(file), 0]),
      for(folder <- folders, not String.starts_with?(folder, "#{:code.root_dir()}/lib/"),
        do: ["l", folder, 0])
    ]))";

bool is_erlang_file(const fs::path& file) { return file.extension() == ".erl"; }
bool is_elixir_file(const fs::path& file) {
    return file.extension() == ".ex" || file.extension() == ".exs";
}

// Elixir's compiler would warn that it cannot find these.
std::string modules_of_extensions(const ProgramSources& sources) {
    std::set<std::string_view> names;
    for (const Extension& extension : sources.extensions) {
        for (const Native* native : extension.natives) names.insert(native->module);
        for (const BuiltinModule& module : extension.modules) names.insert(module.name);
    }
    return fmt::format("{}", fmt::join(names, " "));
}

std::vector<std::string> compiler_command(bool is_erlang, const ProgramSources& sources,
                                          const fs::path& out) {
    std::vector<std::string> words{!is_erlang    ? "elixir"
                                   : sources.otp ? (*sources.otp / "bin" / "erl").string()
                                                 : "erl"};
    for (const fs::path& folder : sources.libraries)
        words.insert(words.end(), {"-pa", folder.string()});
    if (is_erlang) {
        words.insert(words.end(),
                     {"-noinput", "-boot", "no_dot_erlang", "-env", "ERL_CRASH_DUMP_SECONDS", "0",
                      "-eval", erlang_program, "-extra", out.string()});
    } else {
        words.insert(words.end(),
                     {"-e", elixir_program, "--", out.string(), modules_of_extensions(sources)});
    }
    return words;
}

// Standard output may be for the report, so all that the compiler writes goes to standard error.
void run_compiler(std::vector<std::string> words, const fs::path& first_file) {
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child = 0;
    const int error =
        posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::runtime_error(
            fmt::format("{} is compiled by `{}`, which cannot be run: {}; put it on PATH",
                        first_file.string(), words[0], std::generic_category().message(error)));
    }
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
}

}  // namespace

bool needs_compiling(const fs::path& file) { return is_erlang_file(file) || is_elixir_file(file); }

CompiledSources::TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    if (!path.empty()) fs::remove_all(path, ignored);
}

CompiledSources::CompiledSources(ProgramSources& sources) {
    if (std::ranges::none_of(sources.files, needs_compiling)) return;
    std::string pattern =
        fs::absolute(fs::temp_directory_path() / "joist-XXXXXX").lexically_normal().string();
    if (mkdtemp(pattern.data()) == nullptr)
        throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
    folder_.path = pattern;

    const std::vector<fs::path> given = std::exchange(sources.files, {});
    std::vector<fs::path> folders;
    for (const fs::path& file : given) {
        if (!needs_compiling(file)) {
            sources.files.push_back(file);
            continue;
        }
        folders.push_back(file.has_parent_path() ? file.parent_path() : ".");
        // The files of one language are compiled together, in the place of the first.
        std::vector<fs::path> alike;
        std::ranges::copy_if(given, std::back_inserter(alike),
                             is_erlang_file(file) ? is_erlang_file : is_elixir_file);
        if (&file != &*std::ranges::find(given, alike.front())) continue;
        const std::vector<fs::path> modules = compile(alike, sources);
        sources.files.insert(sources.files.end(), modules.begin(), modules.end());
    }
    sources.libraries.insert(sources.libraries.begin(), folders.begin(), folders.end());
}

std::vector<fs::path> CompiledSources::compile(const std::vector<fs::path>& files,
                                               ProgramSources& sources) {
    std::vector<std::string> command =
        compiler_command(is_erlang_file(files.front()), sources, folder_.path);
    for (const fs::path& file : files) {
        read_file(file);  // throws if the file cannot be read
        files_read_.push_back(file);
        command.push_back(file.string());
    }
    run_compiler(command, files.front());
    const fs::path manifest = folder_.path / "manifest";
    if (!fs::exists(manifest))
        throw std::runtime_error(fmt::format("cannot compile {}", files.front().string()));
    const std::string entries = read_file(manifest);
    fs::remove(manifest);
    std::vector<fs::path> modules;
    for (std::string_view rest = entries; !rest.empty();) {
        const std::string_view entry = rest.substr(0, rest.find('\0', 1));
        rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
        (entry[0] == 'm'   ? modules
         : entry[0] == 'f' ? files_read_
                           : sources.libraries)
            .emplace_back(entry.substr(1));
    }
    if (modules.empty()) {
        throw std::runtime_error(
            fmt::format("{} defines no module; put its functions in one", files.front().string()));
    }
    return modules;
}

}  // namespace joist::load
