// The directives that declare a load test. What their settings mean is for the Environment to
// judge.
#pragma once

#include <set>

#include "asm/lower/environment.hpp"
#include "asm/syntax/term_parser.hpp"

namespace joist::assembler {

class ModuleScope;

// Whatever reads throws SourceError.
class LoadTest {
public:
    LoadTest(ModuleScope& module, const Environment& environment)
        : module_(module), environment_(environment) {}

    void read_param(TokenReader& reader);
    void read_feeder(TokenReader& reader);
    void read_setup(TokenReader& reader);
    void read_scenario(TokenReader& reader);
    void read_threshold(TokenReader& reader);
    void read_expect(TokenReader& reader);

    // `kind` is `param` or `feeder`. The name may be declared further down.
    void note_use(Term kind, Term name, Span span) { uses_.push_back({kind, name, span}); }
    // Reports the uses that have no declaration, and puts the declarations into the image.
    void finish();

private:
    struct Mention {
        Term kind;
        Term name;
        Span span;
    };

    Term read_new_name(TokenReader& reader, Term kind);
    Term read_function(TokenReader& reader, std::uint32_t most_arity);
    std::string read_text(TokenReader& reader, std::string_view unit_of_constants);
    void declare(Term kind, Term name, Term value, Span span);

    ModuleScope& module_;
    const Environment& environment_;
    std::vector<Term> declarations_;
    std::set<std::pair<std::string_view, std::string_view>> names_;  // each with its kind
    std::vector<Mention> uses_;
};

}  // namespace joist::assembler
