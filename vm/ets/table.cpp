#include "vm/ets/table.hpp"

#include <algorithm>

#include "vm/term/compare.hpp"

namespace joist::ets {

namespace {

// A power of two, and no more than a word has bits. Each costs some 160 bytes.
std::size_t stripe_count(const Options& options) {
    if (options.type == Type::ordered_set || options.access == Access::owner_only) return 1;
    const bool is_tuned =
        options.read_concurrency != "false"_atom || options.write_concurrency != "false"_atom;
    return is_tuned ? 64 : 16;
}

}  // namespace

void Stripe::set_words(std::size_t words) {
    words_.set(words);
    changes_.add();
    const auto [less, more] = std::minmax(words, reported_words_);
    const std::size_t grain = std::clamp<std::size_t>(more / 2, 32, 512);
    if (more - less < grain && (words != 0 || more == 0)) return;
    total_->fetch_add(words - std::exchange(reported_words_, words), std::memory_order_relaxed);
}

void Stripe::count_in(const Object& object) {
    objects_.add();
    if (object.has_binaries()) with_binaries_.add();
    set_words(words() + object.words());
}

void Stripe::count_out(const Object* newest) {
    for (const Object* object = newest; object != nullptr; object = object->older) {
        JOIST_ASSERT(objects() != 0 && words() >= object->words());
        objects_.subtract();
        if (object->has_binaries()) with_binaries_.subtract();
        set_words(words() - object->words());
    }
}

Object::Owner Stripe::replace(const effort::Commit& commit, Object::Owner object) {
    JOIST_ASSERT(is_held() && object->older == nullptr);
    const Object& added = *object;
    Object::Owner previous = index_->put(commit, std::move(object));
    if (previous == nullptr) {
        count_in(added);
        return previous;
    }
    if (added.has_binaries()) with_binaries_.add();
    if (previous->has_binaries()) with_binaries_.subtract();
    set_words(words() + added.words() - previous->words());
    return previous;
}

void Stripe::add(const effort::Commit& commit, Object::Owner object) {
    JOIST_ASSERT(is_held() && object->older == nullptr);
    count_in(*object);
    Object& newest = *object;
    newest.older = index_->put(commit, std::move(object)).release();
}

Object::Owner Stripe::remove(Key key) {
    JOIST_ASSERT(is_held());
    Object::Owner previous = index_->remove(key);
    count_out(previous.get());
    return previous;
}

void Stripe::change_each(const effort::Commit& commit, Key key,
                         const std::function<void(Object::Owner&)>& change) {
    Object* kept = nullptr;
    Object** end = &kept;
    for (Object::Owner rest = remove(key); rest != nullptr;) {
        Object::Owner object = std::move(rest);
        rest.reset(std::exchange(object->older, nullptr));
        change(object);
        if (object == nullptr) continue;
        count_in(*object);
        *end = object.release();
        end = &(*end)->older;
    }
    if (kept != nullptr) index_->put(commit, Object::Owner(kept));
}

std::size_t Stripe::share_of_binaries() {
    if (with_binaries_.get() == 0 || !try_lock_briefly()) return 0;
    const std::lock_guard lock(*this, std::adopt_lock);
    std::size_t bytes = 0;
    const Key* key = nullptr;
    for (std::size_t left = with_binaries_.get(); left != 0;) {
        const Object* object = index_->following(key, Direction::forwards);
        for (key = &object->key; object != nullptr; object = object->older) {
            bytes += share_of(object->tuple.handles);
            if (object->has_binaries()) --left;
        }
    }
    return bytes;
}

Table::Table(ReferenceId table_id, Term table_name, Pid first_owner, const Options& table_options)
    : id(table_id),
      options(table_options),
      name(table_name),
      owner(first_owner),
      access(options.access),
      stripes_(stripe_count(options)) {
    for (Stripe& stripe : stripes_) {
        std::unique_ptr<Index> index = make_index();
        stripe.reset(index);
    }
}

Object::Owner Table::insert(const effort::Commit& commit, Stripe& stripe,
                            Object::Owner object) const {
    JOIST_ASSERT(&stripe == &stripes_[stripe_index(object->key)]);
    if (!is_bag()) return stripe.replace(commit, std::move(object));
    if (options.type == Type::bag) {
        for (const Object* other = stripe.find(object->key); other != nullptr;
             other = other->older) {
            if (same(other->view(), object->view())) return object;
        }
    }
    stripe.add(commit, std::move(object));
    return nullptr;
}

bool Table::insert_all(std::vector<Object::Owner> objects, bool replaces) {
    std::uint64_t needed = 0;
    for (const Object::Owner& object : objects)
        needed |= std::uint64_t{1} << stripe_index(object->key);
    std::vector<std::unique_lock<Stripe>> locks;
    locks.reserve(static_cast<std::size_t>(std::popcount(needed)));
    for (; needed != 0; needed &= needed - 1)
        locks.emplace_back(stripes_[std::countr_zero(needed)]);
    for (const Object::Owner& object : objects) {
        if (!replaces && stripe_of(object->key).find(object->key) != nullptr) return false;
    }
    const effort::Commit commit;
    for (Object::Owner& object : objects) {
        Stripe& stripe = stripe_of(object->key);
        object = insert(commit, stripe, std::move(object));
    }
    return true;
}

template <class Lock>
Contents Table::clear() {
    Contents indexes;
    while (indexes.size() < stripes_.size()) indexes.push_back(make_index());
    const std::vector<std::unique_lock<Lock>> locks(stripes_.begin(), stripes_.end());
    const effort::Commit commit;
    for (std::size_t i = 0; i < stripes_.size(); ++i) {
        stripes_[i].reset(indexes[i]);
        if (is_deleted) stripes_[i].retire();
    }
    return indexes;
}

template Contents Table::clear<Stripe>();
template Contents Table::clear<SpinLock>();

Table::Totals Table::totals() {
    Totals totals{0, own_words()};
    for (const Stripe& stripe : stripes_) {
        totals.objects += stripe.objects();
        totals.words += stripe.words();
    }
    return totals;
}

std::size_t Table::changes() const {
    std::size_t sum = 0;
    for (const Stripe& stripe : stripes_) sum += stripe.changes();
    return sum;
}

// If the totals include a part of a change, then that change either still holds a lock, or has let
// go of it and counted its other parts since `before`.
Table::Totals Table::exact_totals() {
    const std::size_t before = changes();
    const Totals seen = totals();
    if (std::ranges::none_of(stripes_, &Stripe::is_held) && changes() == before) return seen;
    const auto locks = lock_all();
    return totals();
}

}  // namespace joist::ets
