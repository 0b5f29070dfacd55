// Writes constants as assembly. A part that is deep, or large and shared, becomes a `.const`, so
// that the text stays within the assembler's limits and in proportion to the constant's real size.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "vm/term/term.hpp"

namespace joist::assembler {

class LiteralWriter {
public:
    // The order of calls is: note() for every constant, then definitions() once, which gives the
    // `.const` lines, and then write() for any constant that was noted.
    void note(Term constant);
    std::string definitions();
    void write(std::string& out, Term constant) const;

private:
    struct Node {
        std::size_t uses = 0;
        std::size_t weight = 1;  // about how many terms its text has
        std::size_t depth = 0;
        std::size_t name = 0;  // from 1, if it has one
    };

    bool is_named(Term term) const { return term.is_pointer() && nodes_.at(term.bits()).name != 0; }
    void write_contents(std::string& out, Term term) const;
    void write_list(std::string& out, Term list) const;

    std::unordered_map<std::uint64_t, Node> nodes_;
    std::vector<Term> parts_first_;
};

}  // namespace joist::assembler
