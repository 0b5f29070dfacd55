// From a match specification to a MatchProgram.
#include <charconv>
#include <map>

#include "vm/match_spec/match_program.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"
#include "vm/term/work_stack.hpp"

namespace joist::ets {
namespace {

// Never leaves this file.
struct Invalid {};

void require(bool condition) {
    if (!condition) throw Invalid{};
}

// The N of '$N'.
std::optional<std::uint32_t> variable_number(Term term) {
    const std::string_view text = term.is_atom() ? atom_text(term) : "";
    if (text.size() < 2 || text[0] != '$' || (text[1] == '0' && text.size() > 2))
        return std::nullopt;
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.begin() + 1, text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

class ClauseCompiler {
public:
    ClauseCompiler(Clause& clause, const NativeRegistry& natives)
        : clause_(clause), natives_(natives) {}

    void compile(Term conditions, Term body) {
        constexpr std::size_t usual_steps = 8;
        clause_.head.reserve(usual_steps);
        clause_.body.reserve(usual_steps);
        compile_head();
        require(each_of(conditions, [this](Term condition) {
            compile_expression(condition);
            clause_.body.push_back({Body::check});
            return true;
        }));
        // Expressions have no effects, so all but the last of a body need only be valid.
        const std::size_t start = clause_.body.size();
        require(each_of(body, [this, start](Term expression) {
            clause_.body.resize(start);
            compile_expression(clause_.result_term = expression);
            return true;
        }));
        for (const auto& [number, slot] : slots_) clause_.slots.push_back(slot);
    }

private:
    using Head = HeadStep::Kind;
    using Body = BodyStep::Kind;

    // Sharing can make a small specification stand for an enormous one.
    static constexpr std::size_t most_parts = std::size_t{1} << 22;

    // What is left to do for an expression.
    struct Task {
        enum class Action : std::uint8_t {
            compile,  // the expression `term`
            emit,     // the step that the other fields describe
            land,     // the latest `number` open branches go to the next step
        };

        Action action;
        Body kind;
        std::uint32_t number;
        Term term;
        const Native* native;
    };

    std::uint32_t count_parts(std::size_t count) {
        require((parts_ += count) < most_parts);
        return static_cast<std::uint32_t>(count);
    }

    void compile_head() {
        static constexpr Term key_follows = Term::marker(2);
        std::vector<HeadStep>& steps = clause_.head;
        WorkStack<Term> pending;
        for (pending.push(clause_.head_term); !pending.empty();) {
            const Term term = pending.pop();
            if (term == key_follows) {
                // It is looked up as it is: within it, '$1' and '_' are only atoms.
                const Term key = pending.pop();
                require(key != "_"_atom && !variable_number(key));
                steps.push_back({Head::value, 0, key});
            } else if (term.is_tuple()) {
                steps.push_back({Head::tuple, count_parts(term.arity())});
                for (std::size_t i = term.arity(); i > 0; --i) pending.push(term[i - 1]);
            } else if (term.is_cons()) {
                steps.push_back({Head::cons, count_parts(1)});
                pending.push(term.tail());
                pending.push(term.head());
            } else if (term.is_map()) {
                steps.push_back({Head::map, count_parts(map::size(term))});
                for (const auto& [key, value] : map::entries(term)) {
                    for (const Term part : {value, key, key_follows}) pending.push(part);
                }
            } else if (const std::optional<std::uint32_t> number = variable_number(term)) {
                const auto [entry, is_new] =
                    slots_.try_emplace(*number, static_cast<std::uint32_t>(slots_.size()));
                steps.push_back({is_new ? Head::binding : Head::variable, entry->second, term});
            } else {
                steps.push_back({term == "_"_atom ? Head::anything : Head::constant, 0, term});
            }
        }
    }

    void compile_expression(Term expression) {
        std::vector<BodyStep>& steps = clause_.body;
        WorkStack<std::size_t> open_branches;
        for (put_off(expression); !tasks_.empty();) {
            const Task task = tasks_.pop();
            if (task.action == Task::Action::compile) {
                begin(task.term);
            } else if (task.action == Task::Action::emit) {
                if (task.kind == Body::branch) open_branches.push(steps.size());
                steps.push_back({task.kind, task.number, task.term, task.native});
            } else {
                for (std::uint32_t i = 0; i < task.number; ++i)
                    steps[open_branches.pop()].number = static_cast<std::uint32_t>(steps.size());
            }
        }
    }

    // What is put off last is done first.
    void put_off(Term term) { tasks_.push({Task::Action::compile, {}, 0, term, nullptr}); }
    void put_off(Body kind, std::span<const Term> operands, Term term = Term::nil(),
                 const Native* native = nullptr) {
        tasks_.push({Task::Action::emit, kind, count_parts(operands.size()), term, native});
        for (std::size_t i = operands.size(); i > 0; --i) put_off(operands[i - 1]);
    }

    void begin(Term term) {
        std::vector<BodyStep>& steps = clause_.body;
        if (term == "$_"_atom) return steps.push_back({Body::whole});
        if (term == "$$"_atom) return steps.push_back({Body::variables});
        if (const std::optional<std::uint32_t> number = variable_number(term)) {
            require(slots_.contains(*number));
            return steps.push_back({Body::variable, slots_[*number]});
        }
        if (term.is_cons()) return put_off(Body::cons, {term.words(), 2});
        if (term.is_map()) {
            std::vector<Term> parts;
            for (const auto& [key, value] : map::entries(term))
                parts.insert(parts.end(), {key, value});
            return put_off(Body::map, parts);
        }
        if (!term.is_tuple()) return steps.push_back({Body::constant, 0, term});
        if (term.is_tuple(1) && term[0].is_tuple()) return put_off(Body::tuple, term[0].fields());
        if (term.is_tuple(2) && term[0] == "const"_atom)
            return steps.push_back({Body::constant, 0, term[1]});
        require(term.arity() != 0 && term[0].is_atom());
        begin_call(term[0], term.fields().subspan(1));
    }

    void begin_call(Term name, std::span<const Term> operands) {
        const Term decisive = make_boolean(name == "or"_atom || name == "orelse"_atom);
        const bool is_lazy = name == "andalso"_atom || name == "orelse"_atom;
        if (is_lazy && !operands.empty()) {
            tasks_.push({Task::Action::land, {}, count_parts(operands.size()) - 1, name, nullptr});
            put_off(operands.back());
            for (std::size_t i = operands.size() - 1; i > 0; --i) {
                put_off(Body::branch, {}, decisive);
                put_off(operands[i - 1]);
            }
            return;
        }
        if (is_lazy || name == "and"_atom || name == "or"_atom)
            return put_off(Body::connect, operands, decisive);
        const Native* native = natives_.find("erlang", atom_text(name), operands.size());
        // The compiler uses a few more as guards than a program may.
        const bool is_hidden =
            name == "get"_atom || atom_text(name).find("_to_") != std::string_view::npos;
        require(native != nullptr && native->kind == NativeKind::guard && !is_hidden);
        put_off(Body::call, operands, name, native);
    }

    Clause& clause_;
    const NativeRegistry& natives_;
    std::map<std::uint32_t, std::uint32_t> slots_;
    WorkStack<Task> tasks_;
    std::size_t parts_ = 0;
};

}  // namespace

std::optional<MatchProgram> MatchProgram::compile(Term specification,
                                                  const NativeRegistry& natives) {
    MatchProgram program;
    std::size_t words = 0;
    try {
        require(each_of(specification, [&](Term written) {
            require(written.is_tuple(3) && written[2].is_cons());
            Clause& clause = program.clauses_.emplace_back(Clause{written[0], Term::nil()});
            ClauseCompiler(clause, natives).compile(written[1], written[2]);
            program.size_ += clause.head.size() + clause.body.size();
            words = std::max(
                words, clause.slots.size() + std::max(clause.head.size(), clause.body.size()));
            return true;
        }));
    } catch (const Invalid&) {
        return std::nullopt;
    }
    program.memory_.resize(words);
    return program;
}

}  // namespace joist::ets
