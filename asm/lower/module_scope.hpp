// What the functions of a module share while they are lowered: the tables of functions, imports
// and files, and the constants.
#pragma once

#include <map>
#include <set>
#include <span>
#include <tuple>

#include "asm/lower/environment.hpp"
#include "asm/lower/extension.hpp"
#include "asm/syntax/term_parser.hpp"
#include "loader/image.hpp"

namespace joist::assembler {

// One of the Environment's extensions, with its reader for this module.
struct ActiveExtension {
    const LanguageExtension* definition;
    std::unique_ptr<ExtensionReader> reader;
};

// A method that looks up a function throws SourceError if there is no such function.
class ModuleScope {
public:
    ModuleScope(AtomTable& atoms, const Environment& environment, const Sources& source_texts,
                Reporter& error_reporter);

    // Gives the new function's index.
    std::uint32_t declare_function(const Signature& function);
    // For a function whose header has a mistake: calls of it then report no further error.
    void note_damaged_function(std::string_view name) { damaged_functions_.insert(name); }
    isa::Operand function(const Signature& wanted);
    // The indexes that function() has given since this was last called.
    std::vector<std::uint32_t> take_named_functions() { return std::exchange(named_, {}); }
    void export_function(const Signature& wanted);

    // For these three, the signature must name a module. import() refuses a native that does not
    // exist, unless declare_import() has been given it.
    void declare_import(const Signature& function);
    isa::Operand import(const Signature& function);
    bool is_guard(const Signature& function) const;

    // After `.file`, locations are those that `.file` and `.line` give, not the source's own.
    void use_file(const std::string& name);
    void use_line(std::uint32_t line);
    Image::Location location(Span span);

    Image image;
    std::vector<ImportUse> import_uses;
    std::vector<Signature> external_funs;
    const Sources& sources;
    Reporter& reporter;
    Constants constants;
    const TermContext terms;
    std::vector<ActiveExtension> extensions;

private:
    using Key = std::tuple<std::string_view, std::string_view, std::uint32_t>;

    static Key key_of(const Signature& function);
    static Key key_of_native(const KnownFunction& native);
    // Null if there is none.
    const KnownFunction* find_native(const Key& key) const;
    bool has_natives(std::string_view module) const;
    void check_exists(const Signature& function) const;
    std::string suggest_native(const Signature& function) const;
    std::uint32_t add_import(const Signature& function);
    std::uint32_t file_index(const std::string& name);

    const Environment& environment_;
    // The environment's natives, cut into runs that are each in order. Most are in one long run, so
    // this is far quicker to make than an index.
    std::vector<std::span<const KnownFunction>> native_runs_;
    std::map<Key, std::uint32_t> functions_;
    std::vector<std::uint32_t> named_;
    std::set<std::string_view> damaged_functions_;
    std::set<std::uint32_t> exported_;
    std::map<Key, std::uint32_t> imports_;
    std::map<std::string, std::uint32_t> files_;
    std::optional<Image::Location> stated_location_;
};

}  // namespace joist::assembler
