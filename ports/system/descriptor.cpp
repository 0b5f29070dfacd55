#include "ports/system/descriptor.hpp"

#include <unistd.h>
#include <uv.h>

#include "vm/natives/binaries/deep_list.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"

namespace joist {

int Descriptor::close() {
    if (!is_open()) return 0;
    if (watcher_ != nullptr) std::exchange(watcher_, nullptr)->unwatch(number_);
    const int number = std::exchange(number_, -1);
    return (network_ != nullptr ? network_->close(number) : ::close(number)) == 0 ? 0 : errno;
}

int Descriptor::watch(Reactor& reactor, Term port) {
    if (const std::error_code error = reactor.watch(number_, port)) return error.value();
    if (Reactor* previous = std::exchange(watcher_, &reactor)) previous->unwatch(number_);
    return 0;
}

Term posix_name(AtomTable& atoms, int error) {
    if (error == EDQUOT) return "edquot"_atom;  // which libuv does not know
    std::array<char, 32> buffer{};
    std::string name = uv_err_name_r(-error, buffer.data(), buffer.size());
    if (!name.starts_with('E')) return "unknown"_atom;
    for (char& c : name) c = static_cast<char>(std::tolower(c));
    const Term atom = atoms.intern(name);
    return atom.is_value() ? atom : "unknown"_atom;
}

std::optional<std::size_t> iodata_bytes(Term iodata) {
    std::size_t bytes = 0;
    natives::DeepList parts(iodata);
    for (Term part = parts.next(); !part.is_nil(); part = parts.next()) {
        if (is_byte(part) && !parts.in_tail()) {
            ++bytes;
        } else if (part.is_value() && bits::is_binary(part) && bytes <= max_bitstring_bits / 8) {
            bytes += bits::view(part).size / 8;
        } else {
            return std::nullopt;
        }
    }
    return bytes;
}

bool append_iodata(std::string& out, Term iodata) {
    const std::optional<std::size_t> bytes = iodata_bytes(iodata);
    if (!bytes) return false;
    out.reserve(out.size() + *bytes);
    natives::DeepList parts(iodata);
    for (Term part = parts.next(); !part.is_nil(); part = parts.next()) {
        if (part.is_small()) {
            out += static_cast<char>(part.size_value());
        } else {
            bits::append_bytes(out, bits::view(part));
        }
    }
    return true;
}

std::optional<std::string> native_text(Term term) {
    std::string text;
    natives::DeepList parts(term);
    for (Term part = parts.next(); !part.is_nil(); part = parts.next()) {
        if (is_character(part) && !parts.in_tail()) {
            append_utf8(text, part.size_value());
        } else if (part.is_atom()) {
            text += atom_text(part);
        } else if (bits::is_binary(part)) {
            bits::append_bytes(text, bits::view(part));
        } else {
            return std::nullopt;
        }
    }
    return text.find('\0') == std::string::npos ? std::optional(text) : std::nullopt;
}

}  // namespace joist
