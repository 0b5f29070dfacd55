// Where a VM's modules come from: the part of BEAM's code server that finds and loads files. Any
// thread may use it. This base class finds no module, and the program around the VM derives one
// that does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vm/term/atom.hpp"

namespace joist {

// An installed Erlang/OTP.
struct Otp {
    std::string root;
    std::string release;       // such as "29"
    std::string erts_version;  // such as "17.0.1"
};

class Library {
public:
    virtual ~Library() = default;

    // Adds the module to the CodeTable, if it can be found and is not there yet.
    virtual void load(Term /*module*/) {}
    // Adds or replaces a module, from the bytes of a .beam or .jbc file, or else from its own file.
    // Gives `ok`, `nofile`, `badfile`, `not_purged`, or `busy` while another version has yet to
    // finish its `on_load` function.
    virtual Term install(Term /*module*/, const std::string& /*file*/,
                         std::optional<std::string_view> /*bytes*/) {
        return "nofile"_atom;
    }
    // The file that the module came from, or would come from. Empty for one of Joist's own.
    virtual std::optional<std::string> locate(Term /*module*/) { return std::nullopt; }
    // Advice for the user about a module that load() could not add.
    virtual std::string explain_missing(Term /*module*/) { return {}; }
    // A file such as `elixir.app`, if the program's bundle holds it. The bytes last as long as the
    // library does.
    virtual std::optional<std::string_view> bundled_file(const std::string& /*name*/) {
        return std::nullopt;
    }

    // The folders that are searched, in order.
    virtual std::vector<std::string> path() { return {}; }
    // False, changing nothing, if a folder that is new to the path does not exist.
    virtual bool set_path(const std::vector<std::string>& /*folders*/) { return false; }
    virtual std::optional<Otp> otp() { return std::nullopt; }
};

}  // namespace joist
