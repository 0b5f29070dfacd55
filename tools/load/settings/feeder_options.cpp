#include "tools/load/settings/feeder_options.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "tools/text/printable.hpp"

namespace joist::load {

void FeederOptions::set(std::string_view key, std::string_view text) {
    if (key == "columns") {
        columns.emplace_back(text);
        return;
    }
    if (key != "random" && key != "once") {
        throw std::runtime_error(fmt::format(
            "a feeder has no option `{}`; there are random, once and columns", printable(key)));
    }
    if (text != "true" && text != "false")
        throw std::runtime_error(fmt::format("`{}` is true or false", key));
    (key == "random" ? is_random : is_used_once) = text == "true";
}

}  // namespace joist::load
