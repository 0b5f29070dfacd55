#include "loader/bundle.hpp"

#include "loader/jbc.hpp"
#include "loader/jbc/sections.hpp"
#include "loader/jbc/term_writer.hpp"
#include "vm/assert.hpp"

namespace joist::jbc {
namespace {

ByteWriter list_of_texts(const std::vector<std::string>& texts) {
    ByteWriter out;
    out.number(texts.size());
    for (const std::string& text : texts) out.text(text);
    return out;
}

void write_files(ByteWriter& out, const BundledFiles& files) {
    if (files.size() > most_bundle_entries)
        throw FormatError(fmt::format("a bundle holds at most {} files", most_bundle_entries));
    out.number(files.size());
    for (const auto& [name, bytes] : files) {
        out.text(name);
        out.text(bytes);
    }
}

BundledFiles read_files(ByteReader& in) {
    const std::size_t count = in.count(2);
    if (count > most_bundle_entries) in.fail("it has too many files");
    BundledFiles files;
    for (std::size_t i = 0; i < count; ++i) {
        const std::string_view name = in.utf8_text();
        if (!files.emplace(name, in.text()).second) in.fail("two files have the same name");
    }
    return files;
}

BundledOtp read_otp(ByteReader& in) {
    BundledOtp otp;
    otp.release = in.utf8_text();
    otp.erts_version = in.utf8_text();
    const std::uint64_t has_standard_library = in.number();
    if (has_standard_library > 1) in.fail("a flag is neither 0 nor 1");
    otp.has_standard_library = has_standard_library == 1;
    otp.files = read_files(in);
    return otp;
}

}  // namespace

bool is_bundle(std::string_view bytes) {
    return has_magic(bytes) && bytes.size() >= header_size &&
           ByteReader(bytes.substr(magic.size())).fixed<std::uint32_t>() == bundle_version;
}

std::string write_bundle(const Bundle& bundle) {
    JOIST_ASSERT(!bundle.modules.empty());
    if (std::max(bundle.modules.size(), bundle.otp_needs.size()) > most_bundle_entries)
        throw FormatError(fmt::format("a bundle holds at most {} modules", most_bundle_entries));
    ByteWriter file = start_file(bundle_version);
    write_section(file, otp_needs_tag, list_of_texts(bundle.otp_needs));
    write_section(file, modules_tag, list_of_texts(bundle.modules));
    if (!bundle.files.empty()) {
        ByteWriter files;
        write_files(files, bundle.files);
        write_section(file, bundled_files_tag, files);
    }
    if (bundle.otp) {
        ByteWriter otp;
        otp.text(bundle.otp->release);
        otp.text(bundle.otp->erts_version);
        otp.number(bundle.otp->has_standard_library ? 1 : 0);
        write_files(otp, bundle.otp->files);
        write_section(file, bundled_otp_tag, otp);
    }
    return finish_file(file);
}

Bundle read_bundle(std::string_view bytes) {
    ByteReader file(bytes);
    if (read_header(file, bytes) != bundle_version) throw FormatError("the file is not a bundle");
    Bundle bundle;
    read_section(file, otp_needs_tag, [&bundle](ByteReader& in) {
        for (std::size_t left = in.count(1); left != 0; --left) {
            if (bundle.otp_needs.size() == most_bundle_entries) in.fail("it has too many entries");
            bundle.otp_needs.emplace_back(in.utf8_text());
        }
    });
    read_section(file, modules_tag, [&bundle](ByteReader& in) {
        const std::size_t count = in.count(header_size);
        if (count == 0) in.fail("it has no module");
        if (count > most_bundle_entries) in.fail("it has too many modules");
        for (std::size_t i = 0; i < count; ++i) bundle.modules.emplace_back(in.text());
    });
    const auto comes_next = [&](std::string_view tag) {
        return bytes.substr(file.offset()).starts_with(tag);
    };
    if (comes_next(bundled_files_tag))
        read_section(file, bundled_files_tag,
                     [&](ByteReader& in) { bundle.files = read_files(in); });
    if (comes_next(bundled_otp_tag))
        read_section(file, bundled_otp_tag, [&](ByteReader& in) { bundle.otp = read_otp(in); });
    while (file.left() != 0) {
        read_optional_tag(file);
        file.text();
    }
    return bundle;
}

// A TermWriter visits each part of a constant once, however deep or shared, and lists its atoms.
std::vector<std::string> atoms_in_constants(const Image& image) {
    TermWriter terms;
    for (const Image::Function& function : image.functions) {
        for (const Image::Instruction& instruction : function.code) {
            for (const isa::Operand& operand : instruction.operands) {
                if (operand.kind == isa::Operand::Kind::constant) terms.term(operand.term());
            }
        }
    }
    const ByteWriter section = terms.atom_section();
    ByteReader in(section.bytes());
    std::vector<std::string> atoms(in.count(1));
    for (std::string& atom : atoms) atom = in.text();
    return atoms;
}

}  // namespace joist::jbc
