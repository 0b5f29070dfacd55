#include "vm/store/literal_sweep.hpp"

#include <algorithm>

#include "vm/assert.hpp"
#include "vm/heap/term_parts.hpp"

namespace joist {
namespace {

std::span<const Term> block_of(const Fragment& fragment) {
    return {reinterpret_cast<const Term*>(&fragment), fragment.block_words};
}

std::span<const Term> old_generation(const Process& process) {
    OldSpace* old = process.heap.old;
    return old == nullptr ? std::span<const Term>() : std::span(old->data(), old->used);
}

// Whether the parts that the roots lead to take more than that, with their large binaries.
bool reach_more_than(std::vector<Term> pending, std::size_t most_bytes) {
    AddressMap<bool> seen;
    std::size_t bytes = pending.size() * sizeof(Term);
    while (!pending.empty() && bytes <= most_bytes) {
        const Term part = pending.back();
        pending.pop_back();
        if (std::exchange(seen[part.words()], true)) continue;
        bytes += words_of_part(part).size_bytes();
        if (part.is(Box::shared_handle)) bytes += SharedHandle::of(part)->bytes->capacity;
        for (const Term term : terms_in_part(part)) {
            if (term.is_pointer()) pending.push_back(term);
        }
    }
    return bytes > most_bytes;
}

}  // namespace

LiteralSweep::LiteralSweep(CodeTable& code, SharedState& shared)
    : code_(code),
      shared_(shared),
      unused_lambdas_(code.lambdas().unheld()),
      areas_(shared.retired_literals.take_all()) {
    try {
        uses_.resize(areas_.size());
        find_ranges();
    } catch (...) {
        shared_.retired_literals.put_back(std::move(areas_));
        throw;
    }
}

LiteralSweep::~LiteralSweep() {
    dead_.clear();
    shared_.retired_literals.put_back(std::move(areas_));
}

void LiteralSweep::find_ranges() {
    for (std::size_t area = 0; area < areas_.size(); ++area) {
        const auto add = [&](const void* start, std::size_t bytes) {
            const auto address = std::bit_cast<std::uintptr_t>(start);
            ranges_.push_back({address, address + bytes, area});
        };
        if (const Module* module = areas_[area].module.get()) {
            for (const std::span<const std::byte> block : module->code_blocks())
                add(block.data(), block.size());
            for (const std::span<const Term> block : module->literals->blocks())
                add(block.data(), block.size_bytes());
        } else {
            add(areas_[area].term.view().words(), areas_[area].term.words() * sizeof(Term));
        }
    }
    std::ranges::sort(ranges_, {}, &Range::start);
}

LiteralSweep::Use* LiteralSweep::use_of(std::uintptr_t address) {
    const auto above = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
    if (above == ranges_.begin() || address >= above[-1].end) return nullptr;
    return &uses_[above[-1].area];
}

void LiteralSweep::pin(const void* address) {
    if (Use* use = use_of(std::bit_cast<std::uintptr_t>(address))) use->is_pinned = true;
}

void LiteralSweep::note_slot(Term& slot) {
    if (!is_literal(slot)) return;
    if (Use* use = use_of(slot.bits())) use->slots.push_back(&slot);
}

void LiteralSweep::note_box(Term box) {
    if (box.is(Box::closure)) unused_lambdas_.erase(&lambda_of(box));
}

// These two take any words, garbage and raw bytes included, and so follow no pointer.
bool LiteralSweep::may_matter(std::span<const Term> words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (is_literal(words[i]) && use_of(words[i].bits()) != nullptr) return true;
        if (words[i].is_header() && words[i].header_kind() == Box::closure &&
            i + 1 < words.size() &&
            unused_lambdas_.contains(std::bit_cast<const Lambda*>(words[i + 1])))
            return true;
    }
    return false;
}

void LiteralSweep::pin_all_in(std::span<const Term> words) {
    for (const Term word : words) {
        if (is_literal(word)) pin(word.words());
        unused_lambdas_.erase(std::bit_cast<const Lambda*>(word));
    }
}

void LiteralSweep::trace(Term& root) {
    const auto reach = [this](Term& slot) {
        if (!slot.is_on_heap()) return note_slot(slot);
        if (slot.bits() - std::bit_cast<std::uintptr_t>(skipped_.data()) < skipped_.size_bytes())
            return;
        if (!std::exchange(seen_[slot.words()], true)) pending_.push_back(slot);
    };
    reach(root);
    while (!pending_.empty()) {
        const Term part = pending_.back();
        pending_.pop_back();
        note_box(part);
        for (Term& slot : terms_in_part(part)) reach(slot);
    }
}

void LiteralSweep::trace_stack(Process& process) {
    pin(process.resume_at);
    for (Term& saved : std::span(process.parked_fp(), process.saved_x)) trace(saved);
    for (FrameWalk walk(process.parked_fp()); walk.pop();) {
        pin(&walk.frame());
        const std::size_t slots = walk.frame().slots();
        for (std::size_t slot = 0; slot < slots; ++slot) {
            const std::uint64_t live =
                slots <= Frame::mask_slots ? walk.frame().live : walk.site().live_y()[slot / 64];
            if ((live >> slot % 64 & 1) != 0) trace(walk.fp()[slot]);
        }
    }
}

void LiteralSweep::visit(Process& process) {
    JOIST_ASSERT(process.dirty_job != DirtyJobKind::mid_instruction);
    const std::span<const Term> old = old_generation(process);
    const ProcessExtension* extension = process.extension_if_any();
    if (extension != nullptr && extension->pending.unfinished != nullptr) {
        // The native may point into its arguments, and to parts that no root leads to yet.
        pin_all_in({process.parked_fp(), process.saved_x});
        pin_all_in(old);
        const ParkedYoung* young = process.heap.young;
        for (const Fragment* fragment = young != nullptr ? young->space.fragments : nullptr;
             fragment != nullptr; fragment = fragment->next) {
            pin_all_in(block_of(*fragment));
        }
    }

    // Reading the old generation straight through is far quicker than tracing it, and nothing in
    // it points to anything young.
    skipped_ = may_matter(old) ? std::span<const Term>() : old;
    trace_stack(process);
    trace(process.dictionary);
    for (const Signal* at = process.mailbox.oldest(); at != nullptr; at = at->following()) {
        if (at->place == Signal::Place::heap || may_matter(block_of(*at)))
            trace(const_cast<Signal*>(at)->term);
    }
    skipped_ = {};
    seen_ = {};

    process.inbox.each_from_newest([this](const Signal& signal) { visit(signal); });
    if (extension == nullptr) return;
    for (const auto& [to, signal] : extension->pending.exit_signals) visit(*signal);
}

// The block holds the signal's header too, and so its root.
void LiteralSweep::visit(const Signal& signal) {
    if (!may_matter(block_of(signal))) return;
    trace(const_cast<Signal&>(signal).term);
    seen_ = {};
}

void LiteralSweep::visit_tables() {
    const auto visit_object = [this](ets::Object& object) {
        FlatTerm& tuple = object.tuple;
        if (tuple.term.is_on_heap()) {
            scan_parts(
                {tuple.term.words(), tuple.words}, [this](Term& slot) { note_slot(slot); },
                [this](Term box) { note_box(box); });
        }
        note_slot(tuple.term);
        note_slot(object.key.term);
    };
    for (const std::shared_ptr<ets::Table>& table : shared_.tables.all()) {
        table->traverse(
            nullptr, ets::Direction::forwards, [&](ets::Stripe& stripe, ets::Object& newest) {
                for (ets::Object* object = &newest; object != nullptr; object = object->older)
                    visit_object(*object);
                const Term key = newest.key.term;
                if (table->is_ordered() && is_literal(key) && use_of(key.bits()) != nullptr)
                    indexed_keys_.push_back({&stripe.index(), &newest});
                return true;
            });
    }
}

std::optional<LiteralArea> LiteralSweep::evacuate(Copier& copier, std::size_t area) {
    const std::vector<Term*>& slots = uses_[area].slots;
    std::vector<Term> roots;
    roots.reserve(slots.size());
    for (const Term* slot : slots) roots.push_back(*slot);
    std::ranges::sort(roots, {}, &Term::bits);
    roots.erase(std::ranges::unique(roots).begin(), roots.end());
    // Half is enough to gain, and means that no part is copied more than a few times.
    const std::size_t half = areas_[area].bytes / 2;
    if (half <= sizeof(LiteralArea) || reach_more_than(roots, half - sizeof(LiteralArea)))
        return std::nullopt;

    LooseArena scratch;
    StoredTerm copies(copier, scratch.tuple(roots));
    copies.seal();
    for (Term* slot : slots) {
        // A slot that was noted twice has been changed already.
        const auto root = std::ranges::lower_bound(roots, slot->bits(), {}, &Term::bits);
        if (root != roots.end() && *root == *slot)
            *slot = copies.view()[static_cast<std::size_t>(root - roots.begin())];
    }
    return LiteralArea::of(std::move(copies));
}

void LiteralSweep::finish(Copier& copier) {
    visit_tables();
    dead_.reserve(areas_.size());
    std::vector<LiteralArea> staying;
    staying.reserve(areas_.size());
    for (std::size_t area = 0; area < areas_.size(); ++area) {
        bool stays = uses_[area].is_pinned;
        if (!stays && !uses_[area].slots.empty()) {
            std::optional<LiteralArea> rest;
            try {
                rest = evacuate(copier, area);
            } catch (const std::bad_alloc&) {  // before any slot was changed
                copier.forget();
            }
            stays = !rest;
            if (rest) staying.push_back(std::move(*rest));
        }
        (stays ? staying : dead_).push_back(std::move(areas_[area]));
    }
    areas_ = std::move(staying);
    // Taking an object out and putting it back gives the index its key as it now is.
    for (const auto& [index, object] : indexed_keys_)
        index->put(effort::Commit(), index->remove(object->key));
    code_.lambdas().erase(unused_lambdas_);
}

}  // namespace joist
