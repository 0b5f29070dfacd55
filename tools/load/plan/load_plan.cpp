#include "tools/load/plan/load_plan.hpp"

#include <algorithm>

#include "tools/text/files.hpp"

namespace joist::load {

void LoadPlan::add_file(const std::filesystem::path& file) {
    const auto is_it = [normal = file.lexically_normal()](const std::filesystem::path& other) {
        return other.lexically_normal() == normal;
    };
    if (std::ranges::none_of(files, is_it)) files.push_back(file);
}

std::string LoadPlan::read_file(const std::filesystem::path& file) {
    std::string bytes = joist::read_file(file);
    add_file(file);
    return bytes;
}

}  // namespace joist::load
