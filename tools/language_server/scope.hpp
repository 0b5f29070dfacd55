// All that a document can name: what it and its includes define, and the functions of other
// modules. One is made for each request, on the thread of the Session.
#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tools/language_server/symbols.hpp"
#include "tools/language_server/workspace.hpp"

namespace joist::lsp {

class Scope {
public:
    // Both must outlast the scope.
    Scope(const Workspace& workspace, const Document& document);

    const Workspace& workspace() const { return workspace_; }
    const assembler::LexedFile& file() const { return *files_.front(); }

    // Between the editor's positions and offsets in the text of file().
    std::size_t offset_of(Position position) const;
    Range range_between(std::size_t start, std::size_t end) const;

    // Those of the module, and of the function or macro around that offset.
    std::vector<Symbol> symbols_at(std::size_t offset) const;
    // The module of that name, and the functions that it offers. It is sought as the loader does.
    std::vector<Symbol> symbols_of_module(const std::string& module) const;
    // The modules that are worth proposing.
    std::set<std::string> module_names() const;

private:
    const Workspace& workspace_;
    const Document& document_;
    // The document and its includes. For a file that is there to be included, a module that does so
    // follows, with its other includes.
    assembler::LexedFiles files_;
};

}  // namespace joist::lsp
