// A module's attributes, and a LanguageExtension that has nothing to do with Joist's own tools.
#include "asm/lower/extension.hpp"

#include "asm/assembler.hpp"
#include "asm/formatter.hpp"
#include "asm/lower/line.hpp"
#include "loader/jbc.hpp"
#include "test/support/catch.hpp"

namespace joist::assembler {
namespace {

// `.version WORD` sets the attribute `vers` to that word, and `D = calls` gives D the
// number of calls of other modules above it.
class VersionReader final : public ExtensionReader {
public:
    explicit VersionReader(ModuleScope& module) : module_(module) {}

    void read_directive(std::string_view /*directive*/, TokenReader& reader) override {
        version_ = TermParser(reader, module_.terms).atom("a version");
    }
    bool lower_assignment(Line& line, Operand destination) override {
        if (!line.reader.accept("calls")) return false;
        line.reader.expect_end();
        line.out.emit(Opcode::move, {destination, Operand::constant(Term::small(calls_))});
        return true;
    }
    void note_call(const Signature& /*function*/,
                   std::span<const Expression> /*arguments*/) override {
        ++calls_;
    }
    void finish() override {
        if (version_) module_.image.attributes.emplace("vers", *version_);
    }

private:
    ModuleScope& module_;
    std::optional<Term> version_;
    std::int64_t calls_ = 0;
};

Environment with_versions() {
    Environment environment;
    environment.extensions.push_back(
        {{".version"}, {".version"}, "vers", ".whole_version", [](ModuleScope& module) {
             return std::make_unique<VersionReader>(module);
         }});
    return environment;
}

bool has_text(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

std::string first_error(const std::string& source, const Environment& environment) {
    AtomTable atoms;
    const Assembled result = assemble(".module m\n" + source, "m.jasm", atoms, environment);
    if (result.diagnostics.empty()) return "";
    return result.diagnostics[0].message + "; " + result.diagnostics[0].suggestion;
}

TEST_CASE("an extension's attribute is disassembled with or without the extension") {
    const Environment environment = with_versions();
    AtomTable atoms;
    const auto bytes_of = [&atoms](std::string_view source, const Environment& known) {
        const Assembled result = assemble(source, "m.jasm", atoms, known);
        REQUIRE(result.image);
        return jbc::write(result.image->image());
    };
    const std::string bytes = bytes_of(
        ".module m\n.version v1.5\nfn f()\ncall other:g()\nN = calls\nret N\nend\n", environment);
    const Image image = jbc::read(bytes, atoms);

    const std::string own = disassemble(image, environment.extensions);
    CHECK(has_text(own, ".whole_version 'v1.5'\n"));
    CHECK(has_text(own, "= 1\n"));
    CHECK(bytes_of(own, environment) == bytes);
    const std::string plain = disassemble(image);
    CHECK(has_text(plain, ".attribute vers 'v1.5'\n"));
    CHECK(bytes_of(plain, {}) == bytes);
}

TEST_CASE("an extension's directives are known only with it, and only outside functions") {
    CHECK(first_error(".version v1\n", {}) == "unknown directive `.version`; ");
    CHECK(first_error(".verson v1\n", with_versions()) ==
          "unknown directive `.verson`; did you mean `.version`?");
    CHECK(first_error("fn f()\n.version v1\nret ok\nend\n", with_versions()) ==
          "`.version` belongs outside any function; ");
}

TEST_CASE("a word has a decimal fraction only where an extension allows it") {
    const Environment environment = with_versions();
    CHECK(first_error(".const V = v1.5\n", environment).starts_with("unexpected character `.`"));
    CHECK(format(" .version v1.5", "m.jasm", environment.extensions).text == ".version v1.5\n");
    CHECK_FALSE(format(".version v1.5", "m.jasm").text);
}

TEST_CASE("the name of an attribute must be able to tag a section") {
    CHECK(first_error(".attribute 'a+1\"' [1, 2]\n", {}).empty());
    for (const std::string name : {"abc", "abcde", "'CODE'", "'a  b'", "erlg"}) {
        CHECK(has_text(first_error(".attribute " + name + " 1\n", {}), "cannot name an attribute"));
    }
}

}  // namespace
}  // namespace joist::assembler
