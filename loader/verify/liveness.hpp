// Finds the registers that are live at each instruction, and so proves that each is set before it
// is read: a register is unset only at the entry, after a call and in a handler, and it is an error
// for it to be live there. One thread at a time may use an analysis; it keeps its memory from one
// function to the next.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "loader/verifier.hpp"
#include "loader/verify/control_flow.hpp"
#include "loader/verify/error_list.hpp"

namespace joist::verification {

class Liveness {
public:
    Liveness(const Image& image, const FlowGraph& graph, ErrorList& report)
        : image_(image), graph_(graph), report_(report) {}

    // The graph must be the function's, and the register counts filled. Fills `live_words`.
    void check(const Image::Function& function, FunctionFacts& facts);

private:
    // A set of registers, laid out as in FunctionFacts::live_words.
    using Row = std::span<std::uint64_t>;

    Row row(std::vector<std::uint64_t>& rows, std::uint32_t index) const;
    void add(Row set, const isa::Operand& operand) const;
    void add_reads(std::uint32_t index, Row set) const;
    void add_writes(std::uint32_t index, Row set) const;
    Row written_along(const FlowGraph::Edge& edge);
    std::size_t destroyed_words(const FlowGraph::Edge& edge) const;

    template <typename Step>
    bool settle(Step step);
    void enqueue(std::uint32_t index);

    bool find_live(std::vector<std::uint64_t>& live);
    bool is_unset_live(std::vector<std::uint64_t>& live);
    bool find_unset(std::vector<std::uint64_t>& unset);
    void report_unset_reads(std::vector<std::uint64_t>& unset);

    const Image& image_;
    const FlowGraph& graph_;
    ErrorList& report_;
    const Image::Function* function_ = nullptr;
    std::size_t x_words_ = 0;
    std::size_t words_ = 0;
    // A row for what each instruction sets on its way to the next, and then an empty one.
    std::vector<std::uint64_t> written_;
    std::vector<std::uint32_t> pending_;
    std::vector<std::uint8_t> is_pending_;
};

}  // namespace joist::verification
