#include "loader/beam/file_tables.hpp"

#include <fmt/core.h>
#include <md5.h>
#include <utf8.h>

#include <algorithm>
#include <array>

#include "loader/beam/compact.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/external_decoder.hpp"

namespace joist::beam {
namespace {

constexpr std::size_t lambda_bytes = 24;

// From OTP 28 on, the count is negated and each length is compact.
std::vector<Term> read_atoms(Chunk in, AtomTable& table) {
    const std::int64_t count = static_cast<std::int32_t>(in.number());
    std::vector<Term> atoms(1 + in.room_for(static_cast<std::uint64_t>(std::abs(count)), 1),
                            Term::nil());
    in.require(count != 0, "the module has no name");
    for (Term& atom : std::span(atoms).subspan(1)) {
        const std::string_view text = in.take(count < 0 ? read_compact_number(in) : in.byte());
        const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
        in.require(is_ascii || utf8::is_valid(text.begin(), text.end()), "an atom is not UTF-8");
        atom = table.intern(text);
        in.require(atom.is_value(), "an atom is too long, or there are too many");
    }
    return atoms;
}

Term read_atom(Chunk& in, const std::vector<Term>& atoms) {
    const std::size_t index = in.number();
    in.require(index != 0 && index < atoms.size(), "an atom does not exist");
    return atoms[index];
}

Term read_term(const Chunk& in, std::string_view bytes, AtomTable& atoms, LiteralPool& pool) {
    const external::Decoded decoded =
        external::decode(pool.arena(), atoms, bytes, {.allows_identities = false});
    in.require(decoded.term.is_value(), decoded.problem);
    return pool.seal(decoded.term);
}

std::vector<Term> read_literals(Chunk chunk, AtomTable& atoms, LiteralPool& pool) {
    const bool is_compressed = chunk.number() != 0;
    const std::string inflated = is_compressed ? chunk.inflated() : "";
    Chunk in(chunk.tag(), is_compressed ? inflated : chunk.rest());
    std::vector<Term> literals(in.room_for(in.number(), 4));
    for (Term& literal : literals) literal = read_term(in, in.take(in.number()), atoms, pool);
    return literals;
}

// An item names a line, after any change of file. File 0 is the module's own source.
std::vector<Image::Location> read_lines(Chunk in, std::vector<std::string>& files) {
    constexpr std::uint64_t beyond_lines = 1 << 24;  // BEAM takes these for no place
    std::vector<Image::Location> lines(1);
    if (in.number() != 0) return {};
    in.take(8);  // flags, and the number of instructions
    const std::size_t count = in.room_for(in.number(), 1);
    const std::size_t names = in.room_for(in.number(), 2);
    for (std::uint32_t file = 0; lines.size() <= count;) {
        const Compact item = read_compact(in);
        if (item.tag == Tag::atom) {
            in.require(item.value <= names, "a file does not exist");
            file = static_cast<std::uint32_t>(item.value);
        } else {
            lines.push_back({file, item.value >= beyond_lines ? 0 : std::uint32_t(item.value)});
        }
    }
    while (files.size() <= names) {
        files.push_back(utf8::replace_invalid(std::string(in.take(in.number(2)))));
    }
    return lines;
}

// The MD5 of the chunks that decide what the module does. A lambda's last word is made from this
// very sum, so it counts as zero.
Term checksum(const Container& file, LiteralPool& pool) {
    MD5_CTX state;
    MD5Init(&state);
    for (const std::string_view tag :
         {"AtU8", "Code", "StrT", "ImpT", "ExpT", "FunT", "LitT", "Meta", "Recs", "DbgB"}) {
        const std::optional<Chunk> chunk = file.find(tag);
        std::string bytes(chunk ? chunk->rest() : "");
        for (std::size_t at = lambda_bytes; tag == "FunT" && at < bytes.size();
             at += lambda_bytes) {
            bytes.replace(at, 4, 4, '\0');
        }
        MD5Update(&state, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    }
    std::array<std::uint8_t, MD5_DIGEST_LENGTH> sum{};
    MD5Final(sum.data(), &state);
    return pool.seal(bits::from_view(pool.arena(), {sum.data(), 0, 8 * sum.size()}));
}

}  // namespace

FileTables::FileTables(const Container& file, AtomTable& atom_table, Image& image)
    : atoms(read_atoms(file.require("AtU8"), atom_table)), strings(file.require("StrT").rest()) {
    LiteralPool& pool = *image.literals;
    image.name = atoms[1];
    image.files = {fmt::format("{}.erl", atom_text(image.name))};

    Chunk in = file.require("ImpT");
    imports.resize(in.room_for(in.number(), 12));
    for (Image::Import& import : imports) {
        import = {read_atom(in, atoms), read_atom(in, atoms), in.number()};
    }
    in = file.require("ExpT");
    exported_labels.resize(in.room_for(in.number(), 12));
    for (std::uint32_t& label : exported_labels) {
        in.take(8);  // the name and the arity, which the function has too
        label = in.number();
    }
    if (std::optional<Chunk> funs = file.find("FunT")) {
        lambdas.resize(funs->room_for(funs->number(), lambda_bytes));
        for (FunEntry& lambda : lambdas) {
            funs->take(8);
            lambda.label = funs->number();
            lambda.index = funs->number();
            lambda.captured = funs->number();
            lambda.uniq = static_cast<std::int32_t>(funs->number());
        }
    }
    if (const auto chunk = file.find("LitT")) literals = read_literals(*chunk, atom_table, pool);
    if (const auto chunk = file.find("Line")) lines = read_lines(*chunk, image.files);
    for (auto [tag, term] : {std::pair("Attr", &attributes), std::pair("CInf", &compile_info)}) {
        const std::optional<Chunk> chunk = file.find(tag);
        if (chunk && !chunk->rest().empty()) {
            *term = read_term(*chunk, chunk->rest(), atom_table, pool);
        }
    }
    md5 = checksum(file, pool);
}

}  // namespace joist::beam
