// The flow graph of one function. Building it finds what is reachable and which handler covers it,
// and checks that handlers nest and that no path runs off the end. One thread at a time may use a
// graph; it is built again for each function, so that its memory is used again.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "loader/verifier.hpp"
#include "loader/verify/error_list.hpp"

namespace joist::verification {

class FlowGraph {
public:
    enum class EdgeKind : std::uint8_t { next, label, exception };

    struct Edge {
        std::uint32_t from;
        std::uint32_t to;
        std::uint32_t sibling;  // another edge with the same `to`
        EdgeKind kind;
    };

    explicit FlowGraph(ErrorList& report) : report_(report) {}

    // The function's operands must have been checked. Fills `reachable` and `handler` in the facts.
    // An edge that is reported as an error is left out of the graph.
    void build(const Image::Function& function, FunctionFacts& facts);

    // The reachable instructions. Each comes after all those that it leads to, except along a loop.
    std::span<const std::uint32_t> postorder() const { return postorder_; }
    std::span<const Edge> edges() const { return edges_; }

    std::span<const Edge> edges_from(std::uint32_t index) const {
        return {edges_.data() + nodes_[index].first_out, edges_.data() + nodes_[index].end_out};
    }

    template <typename Visit>
    void for_each_edge_to(std::uint32_t index, Visit visit) const {
        for (std::uint32_t i = nodes_[index].last_in; i != no_edge; i = edges_[i].sibling) {
            visit(edges_[i]);
        }
    }

private:
    // The index of the innermost `caught` stands for a whole stack of handlers, since the handlers
    // below a given `caught` are the same on every path.
    using Handler = std::uint32_t;

    static constexpr Handler no_handler = std::numeric_limits<Handler>::max();
    static constexpr std::uint32_t no_edge = std::numeric_limits<std::uint32_t>::max();

    struct Node {
        std::uint32_t first_out = 0;
        std::uint32_t end_out = 0;
        std::uint32_t last_in = no_edge;
        bool is_settled = false;  // `handler` is known
        bool has_conflict = false;
        Handler handler = no_handler;
    };

    struct SearchFrame {
        std::uint32_t index;
        std::uint32_t next_edge;
    };

    void visit(std::uint32_t index, FunctionFacts::Instruction& facts);
    Handler handler_after(std::uint32_t index);
    void follow(std::uint32_t from, std::uint32_t to, EdgeKind kind, Handler handler);
    void settle_handler(std::uint32_t index, Handler handler);
    void add_edge(std::uint32_t from, std::uint32_t to, EdgeKind kind);

    ErrorList& report_;
    std::span<const Image::Instruction> code_;
    std::vector<Node> nodes_;
    std::vector<Edge> edges_;
    std::vector<SearchFrame> path_;
    std::vector<std::uint32_t> postorder_;
};

}  // namespace joist::verification
