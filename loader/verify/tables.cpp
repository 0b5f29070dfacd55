#include "loader/verify/tables.hpp"

#include <utf8.h>

#include <set>
#include <utility>

#include "vm/term/limits.hpp"

namespace joist::verification {
namespace {

void check_files(const Image& image, ErrorList& report) {
    if (image.files.empty()) report.add({}, "the module names no source file");
    for (std::size_t i = 0; i < image.files.size(); ++i) {
        if (!utf8::is_valid(image.files[i].begin(), image.files[i].end())) {
            report.add({}, "the name of source file {} is not UTF-8", i);
        }
    }
}

void check_functions(const Image& image, ErrorList& report) {
    std::set<std::pair<std::uint64_t, std::uint32_t>> defined;
    for (std::uint32_t i = 0; i < image.functions.size(); ++i) {
        const Image::Function& function = image.functions[i];
        report.enter(i);
        if (!function.name.is_atom()) report.add({}, "the function's name is not an atom");
        if (function.arity > max_function_arity) {
            report.add({}, "the arity is {}; the limit is {}", function.arity, max_function_arity);
        }
        if (!defined.emplace(function.name.bits(), function.arity).second) {
            report.add({}, "the function is defined twice");
        }
    }
    report.enter({});
}

void check_exports(const Image& image, ErrorList& report) {
    std::vector<bool> exported(image.functions.size());
    for (const std::uint32_t index : image.exports) {
        if (index >= exported.size()) {
            report.add({}, "function {} is exported, but does not exist", index);
            continue;
        }
        if (exported[index]) {
            report.enter(index);
            report.add({}, "the function is exported twice");
            report.enter({});
        }
        exported[index] = true;
    }
}

}  // namespace

void check_imports(const Image& image, ErrorList& report) {
    for (std::size_t i = 0; i < image.imports.size(); ++i) {
        const Image::Import& entry = image.imports[i];
        if (!entry.module.is_atom() || !entry.name.is_atom()) {
            report.add({}, "the module or name of import {} is not an atom", i);
        }
        if (entry.arity > max_function_arity) {
            report.add({}, "import {} has an arity of {}; the limit is {}", i, entry.arity,
                       max_function_arity);
        }
    }
}

void check_tables(const Image& image, ErrorList& report) {
    if (!image.name.is_atom()) report.add({}, "the module's name is not an atom");
    if (!image.literals) report.add({}, "the module has no literal pool");
    check_files(image, report);
    check_imports(image, report);
    check_functions(image, report);
    check_exports(image, report);
}

}  // namespace joist::verification
