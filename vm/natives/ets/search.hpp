// The state of a search of an ETS table, and one pass of its work. For the thread that owns the
// context.
//
// A search that yields, or that a program continues, is the tuple
//   {Table, Specification, Job, Limit, Place, Found}
// where Place is `start`, {LastKey} or `done`, and Found is a count, or the results that are not
// yet handed out, newest first.
#pragma once

#include "vm/match_spec/key_ranges.hpp"
#include "vm/natives/ets/access.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives::ets_search {

using ets::Direction;
using ets::MatchProgram;
using ets::Object;

enum class Job : std::uint8_t { list, list_backwards, count, remove, remove_quietly, replace };
enum Field : std::uint8_t {
    table_field,
    specification_field,
    job_field,
    limit_field,
    place_field,
    found_field,
    fields
};

inline Job job_of(Term state) { return static_cast<Job>(state[job_field].size_value()); }

// A dirty thread has no slice, but must let go of the table's locks too.
inline std::size_t steps_in_stretch(RestartableContext& context) {
    return std::min(context.steps_left(), long_work);
}

// BEAM reads a thousand objects under one hold of a table's lock, unless the table has
// `write_concurrency`. Programs rely on that to see all of an ets:insert/2 or none of it, so a
// search of no more steps than this neither yields nor sees a part of a change.
constexpr std::size_t short_search_steps = 16'384;

// One pass of a search: until the end, the limit, or the end of the slice.
class SearchPass {
public:
    SearchPass(RestartableContext& context, ets::Table& table, MatchProgram& program, Term state)
        : context_(context),
          table_(table),
          program_(program),
          job_(job_of(state)),
          state_(context.heap().tuple(state.fields())),
          place_(state_.fields()[place_field]),
          found_(state_.fields()[found_field]) {
        // A name may pass to another table.
        if (state[table_field].is_atom())
            state_.fields()[table_field] = make_reference(context.heap(), table.id);
        const std::size_t limit = state[limit_field].size_value();
        if (limit != 0) wanted_ = limit - std::min(limit, proper_length(found_).value_or(0));
    }

    // Gives the new state.
    Term run() {
        if (place_ == "done"_atom || wanted_ == 0) return state_;
        std::optional<std::vector<Term>> keys = program_.keys(table_.options.key_index);
        const bool begins_reading = place_ == "start"_atom && job_ <= Job::count;
        most_steps_ = std::max(steps_in_stretch(context_), begins_reading ? short_search_steps : 0);
        const bool has_one_lock = keys ? keys->size() <= 1 : table_.stripes().size() == 1;
        if (begins_reading && !has_one_lock && table_.options.write_concurrency == "false"_atom) {
            search_one_state(keys);
        } else {
            search(keys);
        }
        context_.charge(steps_);
        return state_;
    }

    // Whether it stopped before a change that only a dirty thread has time for.
    bool has_met_long_change() const { return has_met_long_change_; }
    bool has_met_held_lock() const { return has_met_held_lock_; }
    bool has_enough() const { return wanted_ == 0 || place_ == "done"_atom; }

private:
    static constexpr std::size_t steps_per_object = 8;

    Direction direction() const {
        return job_ == Job::list_backwards ? Direction::backwards : Direction::forwards;
    }

    void search(std::optional<std::vector<Term>>& keys) {
        keys ? visit_keys(*keys) : scan_until_contended();
    }

    // A short search that a change came between is done again, with every lock held.
    void search_one_state(std::optional<std::vector<Term>>& keys) {
        const Term nothing_found = found_;
        const std::size_t wanted = wanted_;
        const std::size_t changes = table_.changes();
        search(keys);
        if (steps_ > short_search_steps || table_.changes() == changes) return;
        const auto locks = table_.lock_all();
        has_locks_ = true;
        place_ = "start"_atom;
        found_ = nothing_found;
        wanted_ = wanted;
        steps_ = 0;
        search(keys);
    }

    void visit_keys(std::vector<Term>& keys) {
        const auto order = [this](Term a, Term b) -> std::weak_ordering {
            if (direction() == Direction::backwards) std::swap(a, b);
            return table_.is_ordered() ? compare(a, b) : compare_keys(a, b);
        };
        std::ranges::sort(keys, [&](Term a, Term b) { return std::is_lt(order(a, b)); });
        for (std::size_t i = 0; i < keys.size(); ++i) {
            if (i != 0 && std::is_eq(order(keys[i - 1], keys[i]))) continue;
            if (place_.is_tuple() && std::is_lteq(order(keys[i], place_[0]))) continue;
            if (wanted_ == 0) {
                place_ = context_.heap().tuple({keys[i - 1]});
                return;
            }
            const ets::Key key = table_.key(keys[i]);
            ets::Stripe& stripe = table_.stripe_of(key);
            // What has been changed cannot be tried again.
            const bool must_wait = job_ > Job::count && i != 0;
            if (!has_locks_) must_wait ? stripe.SpinLock::lock() : stripe.lock();
            const auto lock = has_locks_ ? std::unique_lock<ets::Stripe>()
                                         : std::unique_lock(stripe, std::adopt_lock);
            const Object* newest = stripe.find(key);
            if (newest == nullptr) continue;
            if (stops_before(*newest)) {
                if (i != 0) place_ = context_.heap().tuple({keys[i - 1]});
                return;
            }
            visit(stripe, *newest);
        }
        place_ = "done"_atom;
    }

    // It goes on later from the last key that had any effect.
    void scan_until_contended() {
        last_effect_ = place_;
        try {
            scan();
        } catch (const ets::Contended&) {
            if (job_ <= Job::count) throw;
            has_met_held_lock_ = true;
            place_ = last_effect_;
            steps_ = steps_in_stretch(context_);
        }
    }

    void scan() {
        const ets::Key after = place_.is_tuple() ? table_.key(place_[0]) : ets::Key{};
        const ets::Key* start = std::exchange(place_, "done"_atom).is_tuple() ? &after : nullptr;
        if (table_.is_ordered()) return scan_ranges(start);
        table_.traverse(
            start, direction(),
            [this](ets::Stripe& stripe, const Object& newest) { return advance(stripe, newest); },
            has_locks_);
    }

    void scan_ranges(const ets::Key* start) {
        constexpr std::size_t comparisons_per_seek = 16;
        const ets::KeyRanges ranges(program_, table_.options.key_index, direction());
        ets::Stripe& stripe = table_.stripes().front();
        const std::lock_guard lock(stripe);
        ets::Index& index = stripe.index();
        for (const Object* object = index.following(start, direction()); object != nullptr;) {
            if (ranges.holds(object->key.term)) {
                const Object* next = index.following(&object->key, direction());
                if (!advance(stripe, *std::exchange(object, next))) return;
            } else if (steps_ < most_steps_) {
                steps_ += comparisons_per_seek * program_.clauses().size();
                object = ranges.seek_past(object->key.term, index);
            } else {
                return stop_after(*object);
            }
        }
    }

    // Visits the objects of a key, and says whether to go on.
    bool advance(ets::Stripe& stripe, const Object& newest) {
        if (stops_before(newest)) {
            place_ = last_effect_;
            return false;
        }
        // A search that changes objects has no limit, so this is known before they are gone.
        const bool is_last = steps_ >= most_steps_;
        if (is_last) stop_after(newest);
        visit(stripe, newest);
        if (wanted_ == 0) stop_after(newest);
        return !is_last && wanted_ != 0;
    }

    void stop_after(const Object& object) {
        place_ = context_.heap().tuple({copy_out(context_, object.key.term)});
    }

    // A search that changes nothing is begun again instead: see effort.hpp.
    bool stops_before(const Object& newest) {
        if (job_ <= Job::count) return false;
        std::size_t words = 0;
        for (const Object* at = &newest; at != nullptr && words < long_work; at = at->older)
            words += at->words();
        has_met_long_change_ = words >= long_work && context_.should_offload();
        return has_met_long_change_;
    }

    void visit(ets::Stripe& stripe, const Object& newest) {
        if (job_ > Job::count) return change(stripe, newest);
        row_.clear();
        for (const Object* object = &newest; object != nullptr; object = object->older)
            row_.push_back(object);
        std::ranges::reverse(row_);
        for (const Object* object : row_) {
            const Term result = attempt(*object);
            if (job_ == Job::count) {
                if (result == "true"_atom) count_one();
            } else if (result.is_value()) {
                const FlatTerm& whole = object->tuple;
                Arena& heap = context_.heap();
                found_ = heap.cons(
                    result == whole.term ? whole.copy_to(heap) : copy_out(context_, result),
                    found_);
                steps_ += whole.words;
                if (wanted_ != 0) --wanted_;
            }
        }
    }

    void change(ets::Stripe& stripe, const Object& newest) {
        const auto is_hit = [this](Term result) {
            return job_ == Job::replace ? result.is_value() : result == "true"_atom;
        };
        if (newest.older == nullptr && !is_hit(attempt(newest))) return;
        last_effect_ = context_.heap().tuple({copy_out(context_, newest.key.term)});
        // All that may be refused memory comes first, so that a key changes whole or not at all.
        changes_.clear();
        for (const Object* object = &newest; object != nullptr; object = object->older) {
            const Term result = attempt(*object);
            std::optional<Object::Owner>& successor = changes_.emplace_back();
            if (!is_hit(result)) continue;
            if (job_ == Job::replace) steps_ += object->words();
            successor.emplace(job_ == Job::replace ? table_.make_object(context_.copier(), result)
                                                   : nullptr);
            count_one();
        }
        auto next = changes_.begin();
        stripe.change_each(context_.commit(), newest.key, [&next](Object::Owner& object) {
            if (*next) object = std::move(**next);
            ++next;
        });
    }

    Term attempt(const Object& object) {
        constexpr std::size_t program_steps_per_step = 32;
        steps_ += steps_per_object + program_.size() / program_steps_per_step;
        return program_.run(context_, object.view());
    }

    void count_one() { found_ = Term::from_size(found_.size_value() + 1); }

    RestartableContext& context_;
    ets::Table& table_;
    MatchProgram& program_;
    Job job_;
    Term state_;
    Term& place_;
    Term& found_;
    Term last_effect_ = Term::nil();
    std::size_t wanted_ = SIZE_MAX;
    std::size_t steps_ = 0;
    std::size_t most_steps_ = 0;
    bool has_locks_ = false;  // every one of the table's
    bool has_met_long_change_ = false;
    bool has_met_held_lock_ = false;
    std::vector<const Object*> row_;
    // For each object of a key: nothing if it stays, null if it goes, or else its replacement.
    std::vector<std::optional<Object::Owner>> changes_;
};

}  // namespace joist::natives::ets_search
