// Every chunk of a .beam file but its code. One thread at a time may use them.
#pragma once

#include <string>
#include <vector>

#include "loader/beam/container.hpp"
#include "loader/image.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::beam {

struct FileTables {
    struct FunEntry {
        std::uint32_t label;
        std::uint32_t index;
        std::uint32_t captured;
        std::int32_t uniq;
    };

    // Gives the image its name and its files, and puts the literals in its pool.
    FileTables(const Container& file, AtomTable& atom_table, Image& image);

    std::vector<Term> atoms;  // [] is the first
    std::vector<Term> literals;
    std::vector<Image::Import> imports;
    std::vector<std::uint32_t> exported_labels;
    std::vector<FunEntry> lambdas;
    std::vector<Image::Location> lines;
    std::string strings;

    // What module_info/1 tells.
    Term attributes = Term::nil();
    Term compile_info = Term::nil();
    Term md5 = Term::nil();
};

}  // namespace joist::beam
