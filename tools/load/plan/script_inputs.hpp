// The part of a script's plan that is data: its parameters, feeders, assets, base URL and default
// headers, as it declares them and as the flags change them. For one thread.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "tools/load/plan/declarations.hpp"
#include "tools/load/plan/planner.hpp"

namespace joist::load {

class ScriptInputs {
public:
    ScriptInputs(Planner& planner, LoadPlan& plan, const Flags& flags, bool is_assembly)
        : planner_(planner), plan_(plan), flags_(flags), is_assembly_(is_assembly) {}

    // False if the declaration is of another kind. Throws std::runtime_error.
    bool declare(const Declaration& declaration);
    // Lays the flags over what was declared, and reads the files. With `is_complete`, the script
    // must have a file for each feeder and asset that it names.
    void finish(const ScriptNames& names, bool is_complete);

private:
    struct Source {
        std::filesystem::path file{};
        std::string place{};
        FeederOptions options{};
    };
    using Sources = std::map<std::string, Source>;

    void set_params(const Names& used);
    void set_files(const std::string& kind, const std::vector<std::string>& flags, Sources& sources,
                   const Names& used, bool is_complete);
    void read_files();
    void set_base_and_headers();
    void check_flag(const std::string& kind, const std::string& name, Names declared,
                    const Names& used) const;

    Planner& planner_;
    LoadPlan& plan_;
    const Flags& flags_;
    bool is_assembly_;
    std::map<std::string, std::string> param_places_;
    Sources feeders_;
    Sources assets_;
    std::optional<Declaration> base_;
};

}  // namespace joist::load
