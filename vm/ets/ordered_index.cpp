#include <set>

#include "vm/ets/index.hpp"
#include "vm/term/compare.hpp"

namespace joist::ets {
namespace {

// The keys for which `is_before` holds come before those for which it does not.
struct Boundary {
    std::function<bool(Term)> is_before;
};

struct Entry {
    mutable Term key;  // that of the object, to save a visit to it
    mutable Object::Owner object;
};

struct ByKey {
    using is_transparent = void;

    bool operator()(Term a, Term b) const {
        if (a.is_small() && b.is_small()) return a.small_value() < b.small_value();
        return std::is_lt(compare(a, b));
    }
    bool operator()(const Entry& a, const Entry& b) const { return (*this)(a.key, b.key); }
    bool operator()(const Entry& a, Term b) const { return (*this)(a.key, b); }
    bool operator()(Term a, const Entry& b) const { return (*this)(a, b.key); }
    bool operator()(const Entry& a, const Boundary& b) const { return b.is_before(a.key); }
};

class OrderedIndex final : public Index {
public:
    Object* find(const Key& key) override { return at(entries_.find(key.term)); }

    Object::Owner put(const effort::Commit& /*commit*/, Object::Owner object) override {
        const Term key = object->key.term;
        const auto place = entries_.lower_bound(key);
        if (place == entries_.end() || ByKey()(key, *place)) {
            entries_.insert(place, {key, std::move(object)});
            return nullptr;
        }
        place->key = key;
        return std::exchange(place->object, std::move(object));
    }

    Object::Owner remove(Key key) override {
        const auto place = entries_.find(key.term);
        if (place == entries_.end()) return nullptr;
        const effort::Commit commit;
        Object::Owner previous = std::move(place->object);
        latest_ = entries_.end();
        entries_.erase(place);
        return previous;
    }

    Object* following(const Key* key, Direction direction) override {
        const bool goes_on =
            key != nullptr && latest_ != entries_.end() && latest_->key == key->term;
        if (direction == Direction::forwards) {
            return visit(key == nullptr ? entries_.begin()
                         : goes_on      ? std::next(latest_)
                                        : entries_.upper_bound(key->term));
        }
        return visit(before(key == nullptr ? entries_.end()
                            : goes_on      ? latest_
                                           : entries_.lower_bound(key->term)));
    }

    Object* first_not(const std::function<bool(Term)>& is_early, Direction direction) override {
        if (direction == Direction::forwards)
            return visit(entries_.lower_bound(Boundary{is_early}));
        return visit(before(entries_.lower_bound(Boundary{std::not_fn(is_early)})));
    }

    bool free_some(std::size_t most) override {
        for (; most != 0 && !entries_.empty(); --most) entries_.erase(entries_.begin());
        return entries_.empty();
    }

private:
    using Entries = std::set<Entry, ByKey>;

    Object* at(Entries::iterator place) const {
        return place == entries_.end() ? nullptr : place->object.get();
    }
    Entries::iterator before(Entries::iterator place) const {
        return place == entries_.begin() ? entries_.end() : std::prev(place);
    }
    Object* visit(Entries::iterator place) { return at(latest_ = place); }

    Entries entries_;
    Entries::iterator latest_ = entries_.end();  // so that a traversal need not search at each step
};

}  // namespace

std::unique_ptr<Index> make_ordered_index() { return std::make_unique<OrderedIndex>(); }

}  // namespace joist::ets
