// How a tool adds to the assembly language. An extension brings its own directives, and keeps what
// they declare in one attribute of the module (Image::attributes), which the tool reads back once
// the module is loaded. The assembler knows nothing of what the directives mean.
//
// A LanguageExtension is only read, so threads may share one. Its ExtensionReader belongs to the
// thread that is assembling the module.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "asm/syntax/lexer.hpp"
#include "asm/syntax/term_parser.hpp"
#include "vm/isa/operand.hpp"

namespace joist::assembler {

class ModuleScope;
struct Line;

// What an extension does while one module is assembled. All but finish() may throw SourceError,
// which is reported and ends the statement.
class ExtensionReader {
public:
    virtual ~ExtensionReader() = default;

    // Reads the rest of a statement that starts with one of LanguageExtension::directives.
    virtual void read_directive(std::string_view directive, TokenReader& reader) = 0;
    // Is offered each `D = ...` that is no instruction, call, spawn or closure, with the line at
    // the token after `=`. Either lowers it and returns true, or takes no token and returns false.
    virtual bool lower_assignment(Line& line, isa::Operand destination) = 0;
    // Is told of each call of another module's function whose name is written out.
    virtual void note_call(const Signature& function, std::span<const Expression> arguments) = 0;
    // Runs after the module's last statement, to report what is missing and to set the attribute.
    virtual void finish() = 0;
};

// The texts that these fields view must outlast the extension.
struct LanguageExtension {
    // Each with its dot. They are allowed only outside functions.
    std::vector<std::string_view> directives;
    // Those of them in which a word may end in a decimal fraction, as `v1.5` does.
    DecimalWordDirectives decimal_word_directives;
    // The name of the attribute that the extension sets.
    std::string_view attribute;
    // A directive that gives the whole attribute as one term. The assembler reads it itself, and
    // the disassembler writes it in place of `.attribute NAME`.
    std::string_view attribute_directive;
    // Makes the reader for one module.
    std::function<std::unique_ptr<ExtensionReader>(ModuleScope&)> make_reader;
};

// Those of all the extensions, for the lexer.
inline DecimalWordDirectives decimal_word_directives_of(
    std::span<const LanguageExtension> extensions) {
    DecimalWordDirectives all;
    for (const LanguageExtension& extension : extensions) {
        const DecimalWordDirectives& own = extension.decimal_word_directives;
        all.insert(all.end(), own.begin(), own.end());
    }
    return all;
}

}  // namespace joist::assembler
