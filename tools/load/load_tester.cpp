#include "tools/load/load_tester.hpp"

#include <fmt/format.h>

#include "tools/load/extension.hpp"
#include "tools/load/http/secrets.hpp"
#include "tools/load/kubernetes/coordinator.hpp"
#include "tools/load/kubernetes/manifest.hpp"
#include "tools/load/local_run.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/plan/compiled_sources.hpp"
#include "tools/load/plan/script_code.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/vm.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

// The assembler's errors would say nothing of what to do with such a file.
void refuse_other_tools_file(const fs::path& file) {
    const fs::path kind = file.extension();
    const std::string name = printable(file.string());
    if (kind == ".har" || kind == ".json" || kind == ".yaml" || kind == ".yml") {
        throw std::runtime_error(fmt::format(
            "{} is no script; `joist import` writes one from a HAR file or an OpenAPI document",
            name));
    }
    if (kind == ".js" || kind == ".ts" || kind == ".lua") {
        throw std::runtime_error(fmt::format(
            "{} cannot be run: a script is in assembly, Erlang or Elixir; see \"From k6 and wrk\" "
            "in the manual's load-tests.md",
            name));
    }
}

// `joist load localhost:8080` is a likely slip.
bool is_url(const ProgramSources& sources) {
    const std::string text = sources.files.front().string();
    if (text.find("://") != std::string::npos) {
        if (sources.files.size() > 1)
            throw std::runtime_error("a test has one URL; for more, write a script");
        if (!sources.libraries.empty() || !sources.plugins.empty() || sources.otp)
            throw std::runtime_error("-L, --plugin and --otp are for a script");
        return true;
    }
    std::error_code ignored;
    const fs::path extension = sources.files.front().extension();
    if (fs::exists(text, ignored) || extension == ".jasm" || extension == ".jbc" ||
        extension == ".beam" || needs_compiling(text))
        return false;
    throw std::runtime_error(
        fmt::format("there is no file {}; a URL starts with http:// or https://",
                    printable(url_without_secrets(text))));
}

void enable_extension(ProgramSources& sources, const BoundNatives& natives) {
    Extension enabled = extension();
    enabled.natives = natives.natives();
    enabled.is_enabled = true;
    std::erase_if(sources.extensions,
                  [&](const Extension& other) { return other.name == enabled.name; });
    sources.extensions.push_back(enabled);
}

void list_code_files(LoadPlan& plan, const ProgramSources& given, const CompiledSources& compiled,
                     const ScriptCode& script) {
    for (const auto* files :
         {&given.files, &compiled.files_read(), &script.files(), &given.plugins}) {
        for (const fs::path& file : *files) {
            if (!compiled.has_made(file)) plan.add_file(file);
        }
    }
}

void mask_secret_params(LoadPlan& plan) {
    for (const auto& [name, value] : plan.params) {
        if (!names_secret(name)) continue;
        plan.url_mask.add_secret(value.is_small() ? std::to_string(value.small_value())
                                                  : text_of_binary(value).value_or(""));
    }
}

int coordinate(const LoadRequest& request, const LoadPlan& plan, const std::string& target) {
    const ClusterOptions& cluster = request.cluster;
    std::vector<ShardArgument> arguments = cluster.arguments;
    if (!request.flags.seed) arguments.push_back({"--seed", std::to_string(plan.seed)});
    const std::vector<SecretData> payload = pack_payload(arguments, plan.files);
    if (cluster.is_dry_run) {
        write_output(make_manifest(new_run_name(), cluster, payload));
        return exit_code::success;
    }
    Results blank = blank_results(plan, target);
    blank.shards.clear();
    blank.notes.clear();
    blank.is_one_shard = false;
    return request.report_files.write(run_on_cluster(cluster, payload, blank, request.is_quiet));
}

}  // namespace

int run_load_test(const LoadRequest& request) {
    const bool has_script = !is_url(request.sources);
    const fs::path& first = request.sources.files.front();
    ProgramSources sources = request.sources;
    if (has_script) refuse_other_tools_file(first);
    if (!has_script) sources.files.clear();
    BoundNatives natives(all_natives());
    enable_extension(sources, natives);
    std::optional<CompiledSources> compiled(std::in_place, sources);
    Program program(sources);
    ModuleLoader& loader = program.loader;
    CodeTable& code = program.code;
    const std::optional<Term> name = has_script ? loader.load_files() : Term::nil();
    if (!name) return exit_code::bad_input;
    loader.load("joist_load"_atom);
    const auto find_module = [&](std::string_view text) -> const Module* {
        const Term module = is_utf8(text) ? program.atoms.intern(text) : Term::none();
        if (module.is_value()) loader.load(module);
        return module.is_value() ? code.added(module) : nullptr;
    };

    const Flags flags =
        request.search.is_wanted ? flags_for_search(request.flags, request.search) : request.flags;
    LoadPlan plan;
    try {
        if (has_script) {
            const ScriptCode script(sources, modules_named_by(request.flags), program.atoms);
            list_code_files(plan, request.sources, *compiled, script);
            plan_script(plan, flags, {*code.added(*name), first, script, find_module});
        } else {
            plan_url(plan, flags, first.string(),
                     function_in(*code.module("joist_load"_atom), "fetch"_atom));
        }
    } catch (const PlanErrors& errors) {
        write_error(errors.what());
        return exit_code::bad_input;
    }
    // A script that calls none of Elixir's library runs without it.
    plan.needs_elixir = plan.needs_elixir && find_module("elixir") != nullptr;
    compiled.reset();  // the run ends without destructors
    request.report_files.check(plan.files, request.exports.log);
    if (request.search.is_wanted) check_search(plan, request.search);
    mask_secret_params(plan);
    const std::string target = has_script             ? first.filename().string()
                               : request.flags.method ? *request.flags.method + ' ' + first.string()
                                                      : first.string();
    if (request.cluster.shards != 0) return coordinate(request, plan, target);
    return run_here(request, plan, target, program, natives);
}

}  // namespace joist::load
