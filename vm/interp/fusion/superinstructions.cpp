#include "vm/interp/fusion/superinstructions.hpp"

#include "vm/interp/fusion/fusion.hpp"

namespace joist {
namespace {

// A tree of the runs that begin some superinstruction, kept as a hash table of its edges.
class FusionTree {
public:
    FusionTree() {
        const std::vector<Fusion> families = fusions_by_family();
        for (const Fusion& member : families) {
            add(member);
            if constexpr (operation_counts::is_on)
                operation_counts::add_family_member(parts_of(member));
        }
        for (const Fusion& member : fusions_by_count()) add(member);
    }

    // Null if the operations begin with no superinstruction.
    Handler longest(std::span<Word* const> operations) const {
        Handler found = nullptr;
        std::size_t node = root;
        for (const Word* operation : operations) {
            node = edge_from(node, operation->handler);
            if (edges_[node].part == nullptr) break;
            if (edges_[node].whole != nullptr) found = edges_[node].whole;
        }
        return found;
    }

private:
    static constexpr int size_log = 13;
    static constexpr std::size_t root = std::size_t{1} << size_log;

    // Its place in the table is also the number of the node that it leads to.
    struct Edge {
        Handler part = nullptr;
        Handler whole = nullptr;
        std::size_t from = 0;
    };

    static std::span<const Handler> parts_of(const Fusion& fusion) {
        return {fusion.parts.begin(), std::ranges::find(fusion.parts, nullptr)};
    }

    // Finds that edge, or else the free place where it would go.
    std::size_t edge_from(std::size_t node, Handler part) const {
        std::size_t at =
            (std::bit_cast<std::uintptr_t>(part) + (node << 32)) * 0x9e3779b97f4a7c15 >>
            (64 - size_log);
        while (edges_[at].part != nullptr && (edges_[at].part != part || edges_[at].from != node))
            at = (at + 1) % edges_.size();
        return at;
    }

    void add(const Fusion& fusion) {
        std::size_t node = root;
        for (const Handler part : parts_of(fusion)) {
            const std::size_t at = edge_from(node, part);
            if (edges_[at].part == nullptr && ++used_ > edges_.size() * 3 / 4) std::abort();
            edges_[at].part = part;
            edges_[at].from = std::exchange(node, at);
        }
        edges_[node].whole = fusion.whole;
    }

    std::array<Edge, root> edges_;
    std::size_t used_ = 0;
};

}  // namespace

void fuse_superinstructions(std::span<Word* const> operations) {
    static const FusionTree tree;
    if constexpr (operation_counts::is_on) return operation_counts::add_function(operations);
    // Going forwards, the operations after each one still have their own handlers.
    for (; operations.size() >= 2; operations = operations.subspan(1)) {
        if (const Handler fused = tree.longest(operations)) operations[0]->handler = fused;
    }
}

}  // namespace joist
