// Links the functions of an outline as they are first called, by the rules in
// vm/code/deferred_code.hpp.
//
// The functions of a module share its outline and its literals, so one thread at a time has the
// *turn* to link for it. The mutex guards only the turn and each function's outcome, and is not
// held during the work. A scheduler can thus see that the turn will be long, and need not wait for
// it.
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "loader/link/lambdas.hpp"
#include "loader/link/module_parts.hpp"
#include "loader/linker.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

class DeferredLinker final : public DeferredCode {
public:
    DeferredLinker(Module& module, std::shared_ptr<VerifiedOutline> outline, CodeTable& code,
                   LateErrorReporter report)
        : module_(module),
          outline_(std::move(outline)),
          code_(code),
          report_(std::move(report)),
          outcomes_(module.functions.size()),
          targets_(targets_for(module, code)),
          waiting_calls_(module.functions.size()) {}

    Outcome link(const Function& function, Patience patience) override {
        JOIST_ASSERT(function.owner == &module_);
        const Turn wanted =
            outline_->outline().is_long(function.index) ? Turn::lengthy : Turn::brief;
        std::optional<Outcome>& outcome = outcomes_[function.index];
        std::unique_lock lock(mutex_);
        for (; !outcome; turn_ended_.wait(lock)) {
            if (patience == Patience::brief && (wanted == Turn::lengthy || turn_ == Turn::lengthy))
                return Outcome::too_long;
            if (turn_ == Turn::free) break;
        }
        if (outcome) return *outcome;
        turn_ = wanted;
        lock.unlock();
        const auto end_turn = [&lock](DeferredLinker* self) {
            if (!lock.owns_lock()) lock.lock();
            self->turn_ = Turn::free;
            self->turn_ended_.notify_all();
        };
        const std::unique_ptr<DeferredLinker, decltype(end_turn)> turn(this, end_turn);
        const Outcome result = link_or_report(function);
        lock.lock();
        return *(outcome = result);
    }

private:
    enum class Turn : std::uint8_t { free, brief, lengthy };

    Outcome link_or_report(const Function& function) {
        Outcome result = Outcome::linked;
        try {
            link_now(function);
        } catch (const std::runtime_error& error) {
            report_(error.what());
            result = Outcome::unsound;
        }
        outline_->forget(function.index);
        return result;
    }

    void link_now(const Function& function) {
        const LiteralPool& literals = *module_.literals;
        const std::size_t literal_bytes = literals.bytes();
        const std::size_t known_funs = literals.external_funs().size();
        const FunctionFacts facts = outline_->define_and_verify(function.index);
        const Image& image = outline_->image();
        JOIST_ASSERT(image.files.size() == module_.files.size());
        const Image::Function& source = image.functions[function.index];
        resolve_imports_of(source);
        FunctionLinker linker(targets_, function.index, source, facts);
        const WrittenCode written = write_functions(module_, {&linker, 1});
        declare_external_funs(literals.external_funs().subspan(known_funs), code_);

        for (const LocalCall& call : written.calls) {
            *call.target = call.callee->entry.load();
            if (is_stub_entry(*call.target))
                waiting_calls_[call.callee->index].push_back(call.target);
        }
        const Word* const entry = written.entries.front();
        code_.replace_stub(module_, function, entry,
                           written.bytes + literals.bytes() - literal_bytes);
        for (const Word** target : std::exchange(waiting_calls_[function.index], {}))
            std::atomic_ref(*target).store(entry, std::memory_order_release);
    }

    // The outline's imports may be those of other functions too, which are left alone.
    void resolve_imports_of(const Image::Function& source) {
        const std::vector<Image::Import>& imports = outline_->image().imports;
        targets_.imports.assign(imports.size(), nullptr);
        for (const Image::Instruction& instruction : source.code) {
            for (const isa::Operand& operand : instruction.operands) {
                if (operand.kind != isa::Operand::Kind::import) continue;
                const Export*& target = targets_.imports[operand.value];
                if (target == nullptr) target = resolve_import(imports[operand.value], code_);
            }
        }
    }

    bool is_stub_entry(const Word* entry) const {
        return entry->handler == code_.stubs().unlinked_function;
    }

    Module& module_;
    std::shared_ptr<VerifiedOutline> outline_;
    CodeTable& code_;
    LateErrorReporter report_;

    std::mutex mutex_;
    std::condition_variable turn_ended_;
    Turn turn_ = Turn::free;
    std::vector<std::optional<Outcome>> outcomes_;  // by function

    // These belong to the thread that has the turn.
    LinkTargets targets_;
    // By function: the operands of the calls that still lead to its stub.
    std::vector<std::vector<const Word**>> waiting_calls_;
};

// Gives their size in bytes.
std::size_t add_link_stubs(Module& module, Handler handler) {
    const std::size_t bytes = module.functions.size() * sizeof(LinkStub);
    CodeBlock block{std::make_unique_for_overwrite<std::byte[]>(bytes), bytes};
    for (const Function& function : module.functions) {
        const auto* stub = new (&block.storage[function.index * sizeof(LinkStub)]) LinkStub{
            {.function = function.lasting_name}, {.handler = handler}, {.function = &function}};
        function.entry.store(&stub->handler, std::memory_order_relaxed);
    }
    module.add_code(std::move(block));
    return bytes;
}

}  // namespace

std::unique_ptr<Module> link_deferred(VerifiedOutline outline, CodeTable& code,
                                      LateErrorReporter report) {
    auto shared = std::make_shared<VerifiedOutline>(std::move(outline));
    const Image& image = shared->image();
    // The outline goes on adding literals, so the module shares its pool.
    std::unique_ptr<Module> module =
        declare_module(image, std::shared_ptr<LiteralPool>(shared, image.literals.get()),
                       lambda_names_of_outline(image), code);
    // Whether binary_to_term/2 takes a fun for safe must not depend on what has been called.
    for (const Image::Import& import : image.imports)
        code.entry(import.module, import.name, import.arity);
    const std::size_t stub_bytes = add_link_stubs(*module, code.stubs().unlinked_function);
    module->count_bytes(bytes_without_code(*module) + stub_bytes + shared->outline().bytes());
    module->deferred =
        std::make_unique<DeferredLinker>(*module, std::move(shared), code, std::move(report));
    return module;
}

}  // namespace joist
