// The file has a line for each function that ran, `function HANDLER:RUNS:FALLS...`, and one for
// each member of a family, `family HANDLER...`. A handler is its distance in bytes from
// add_function().
#include "vm/interp/ops/operation_counts.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <vector>

namespace joist::operation_counts {
namespace {

std::intptr_t place_of(Handler handler) {
    return std::bit_cast<std::intptr_t>(handler) - std::bit_cast<std::intptr_t>(&add_function);
}

struct Record {
    using Operation = std::pair<const Word*, Handler>;

    void write() const {
        const char* path = std::getenv("JOIST_COUNT_OPERATIONS");
        std::ofstream out(path != nullptr ? path : "operation_counts");
        for (const std::vector<Handler>& parts : family_members) {
            out << "family";
            for (const Handler part : parts) out << ' ' << place_of(part);
            out << '\n';
        }
        for (const std::vector<Operation>& function : functions) {
            const auto has_run = [](const Operation& operation) {
                return of(operation.first).runs != 0;
            };
            if (std::ranges::none_of(function, has_run)) continue;
            out << "function";
            for (const auto& [place, handler] : function)
                out << ' ' << place_of(handler) << ':' << of(place).runs << ':' << of(place).falls;
            out << '\n';
        }
    }

    std::mutex mutex;
    std::vector<std::vector<Operation>> functions;
    std::vector<std::vector<Handler>> family_members;
};

Record& record() {
    static Record only;
    [[maybe_unused]] static const int registered = std::at_quick_exit([] { only.write(); });
    return only;
}

}  // namespace

void add_function(std::span<Word* const> operations) {
    if (operations.empty()) return;
    const std::lock_guard lock(record().mutex);
    std::vector<Record::Operation>& function = record().functions.emplace_back();
    for (const Word* operation : operations) function.emplace_back(operation, operation->handler);
}

void add_family_member(std::span<const Handler> parts) {
    const std::lock_guard lock(record().mutex);
    record().family_members.emplace_back(parts.begin(), parts.end());
}

}  // namespace joist::operation_counts
