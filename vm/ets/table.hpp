// An ETS table. Any scheduler may use it.
//
// A hash table that other processes can reach is divided into stripes, each with a lock of its own,
// so those that use different keys seldom meet. An ordered table has one. Whoever needs several
// locks takes them in ascending order, and none is held from one call of a native to the next.
//
// A change to several keys takes all its locks before it changes any. So that a reader of several
// stripes need not do likewise, each stripe counts its changes: if the counts are the same after
// the reading as before, what was read is a state that the table really had.
//
// Whatever changes a table takes an effort::Commit, or makes one once it has its locks and before
// its first change. So work that is abandoned, or refused memory, never leaves a change half made.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "vm/counter.hpp"
#include "vm/ets/index.hpp"
#include "vm/spin_lock.hpp"
#include "vm/term/hash.hpp"
#include "vm/term/identity.hpp"

namespace joist::ets {

// Thrown by a lock that is being held for long, or whose table has just been deleted. Nothing has
// been changed, so the native can let other processes run, and then try again. It is how a
// try-lock fails, and never leaves the natives of `ets`: no work is abandoned or moved for it.
struct Contended {};

// As a Counter, but whoever reads a value also sees all that its writer did before, such as taking
// a lock.
class OrderedCounter {
public:
    std::size_t get() const { return value_.load(std::memory_order_acquire); }
    void set(std::size_t value) { value_.store(value, std::memory_order_release); }
    void add() { set(value_.load(std::memory_order_relaxed) + 1); }
    void subtract() { set(value_.load(std::memory_order_relaxed) - 1); }

private:
    std::atomic<std::size_t> value_ = 0;
};

// A part of a table. The lock must be held for all but the totals.
class alignas(cache_line_bytes) Stripe : public SpinLock {
public:
    // Throws Contended. The lock() of the base class waits for as long as it takes.
    void lock() {
        if (!try_lock_briefly()) throw Contended{};
        if (is_retired_) [[unlikely]] {
            unlock();
            throw Contended{};
        }
    }
    // Whoever found the table before it was deleted must not find it empty instead.
    void retire() { is_retired_ = true; }

    Index& index() { return *index_; }
    void reset(std::unique_ptr<Index>& other) {
        std::swap(index_, other);
        objects_.set(0);
        with_binaries_.set(0);
        set_words(0);
    }
    // Has the stripe keep its words counted in that total, to within a few hundred.
    void report_to(std::atomic<std::size_t>& total) { total_ = &total; }
    // How much rearranging it would take to store an object with that key.
    std::size_t steps_to_store(const Key& key) {
        constexpr std::size_t few = 4096;
        const std::size_t steps = objects() < few ? 0 : index_->steps_to_add();
        return steps != 0 && find(key) == nullptr ? steps : 0;
    }

    Object* find(const Key& key) {
        JOIST_ASSERT(is_held());
        return index_->find(key);
    }
    // Stores the object in place of the one with its key, which is handed back so that it can be
    // freed without the lock.
    Object::Owner replace(const effort::Commit& commit, Object::Owner object);
    // Stores the object beside those with its key.
    void add(const effort::Commit& commit, Object::Owner object);
    // Passes each object of the key to `change`, oldest last, which may replace it or make it null.
    void change_each(const effort::Commit& commit, Key key,
                     const std::function<void(Object::Owner&)>& change);
    // Hands back the objects of the key. It commits, if there are any.
    Object::Owner remove(Key key);

    std::size_t objects() const { return objects_.get(); }
    std::size_t words() const { return words_.get(); }
    // A count that grows just after each change to objects(), to words() or to the objects
    // themselves.
    std::size_t changes() const { return changes_.get(); }
    // As share_of(), for all its objects. It takes the lock itself, and gives 0 if that is
    // contended.
    std::size_t share_of_binaries();

private:
    void set_words(std::size_t words);
    void count_in(const Object& object);
    void count_out(const Object* newest);

    bool is_retired_ = false;
    std::unique_ptr<Index> index_;
    OrderedCounter objects_;
    OrderedCounter words_;
    OrderedCounter changes_;
    Counter with_binaries_;  // objects that hold large ones
    std::size_t reported_words_ = 0;
    std::atomic<std::size_t>* total_ = nullptr;
};

enum class Type : std::uint8_t { set, ordered_set, bag, duplicate_bag };
enum class Access : std::uint8_t { owner_only, others_read, others_write };

struct Options {
    Type type = Type::set;
    Access access = Access::others_read;
    std::size_t key_index = 0;
    bool is_named = false;
    // Turning on either of these two gives a hash table more stripes.
    Term read_concurrency = "false"_atom;
    Term write_concurrency = "false"_atom;
    // These change nothing, and are kept only to be read back.
    Term decentralized_counters = "false"_atom;
    Term compressed = "false"_atom;
};

// What a table held, to be freed without its locks.
using Contents = std::vector<std::unique_ptr<Index>>;

class Table {
public:
    Table(ReferenceId table_id, Term table_name, Pid first_owner, const Options& table_options);

    bool is_ordered() const { return options.type == Type::ordered_set; }
    bool is_bag() const { return options.type >= Type::bag; }
    bool can_hold(Term object) const {
        return object.is_tuple() && object.arity() > options.key_index;
    }

    Key key(Term term) const { return {term, is_ordered() ? 0 : hash(term)}; }
    Object::Owner make_object(Copier& copier, Term tuple) const {
        return Object::create(copier, tuple, options.key_index, key(tuple[options.key_index]).hash);
    }

    std::span<Stripe> stripes() { return stripes_; }
    // By the low bits of the hash, since an index goes by the high ones.
    std::size_t stripe_index(const Key& key) const { return key.hash & (stripes_.size() - 1); }
    Stripe& stripe_of(const Key& key) { return stripes_[stripe_index(key)]; }

    // As ets:insert/2 does. The stripe must be locked.
    Object::Owner insert(const effort::Commit& commit, Stripe& stripe, Object::Owner object) const;
    // Inserts them all at once. Unless `replaces`, nothing happens if one of the keys is there
    // already.
    bool insert_all(std::vector<Object::Owner> objects, bool replaces);
    // Empties the table at once. `Lock` is Stripe, which may throw Contended, or SpinLock, which
    // waits.
    template <class Lock>
    Contents clear();

    // Calls `visit(stripe, object)` with the newest object of each key past `after`, or from the
    // start if that is null, until it gives false. It may change the objects of that key. Says
    // whether the end was reached. It takes each lock in turn, unless the caller `has_locks`.
    bool traverse(const Key* after, Direction direction, auto visit, bool has_locks = false) {
        for (std::size_t i = after != nullptr ? stripe_index(*after) : 0; i < stripes_.size();
             ++i) {
            const auto lock =
                has_locks ? std::unique_lock<Stripe>() : std::unique_lock(stripes_[i]);
            Index& index = stripes_[i].index();
            for (Object* object = index.following(std::exchange(after, nullptr), direction);
                 object != nullptr;) {
                Object* next = index.following(&object->key, direction);
                if (!visit(stripes_[i], *std::exchange(object, next))) return false;
            }
        }
        return true;
    }

    struct Totals {
        std::size_t objects = 0;
        std::size_t words = 0;
    };
    // For estimates only, since it may count a part of a change.
    Totals totals();
    // The totals as they were at one moment between changes. Throws Contended.
    Totals exact_totals();
    // The sum of changes() over its stripes.
    std::size_t changes() const;
    // Throws Contended.
    std::vector<std::unique_lock<Stripe>> lock_all() { return {stripes_.begin(), stripes_.end()}; }
    // What the table takes when it is empty.
    std::size_t own_words() const {
        // An empty index, and the entries of the catalogue, with the allocator's headers.
        constexpr std::size_t index_bytes = 96;
        constexpr std::size_t listing_bytes = 256;
        return (sizeof(Table) + listing_bytes + stripes_.size() * (sizeof(Stripe) + index_bytes)) /
               sizeof(Term);
    }

    const ReferenceId id;
    const Options options;
    // These change only under the lock of the Catalogue.
    std::atomic<Term> name;
    std::atomic<Pid> owner;
    std::atomic<Access> access;
    std::atomic<bool> is_deleted = false;

private:
    std::unique_ptr<Index> make_index() const {
        return is_ordered() ? make_ordered_index() : make_hash_index();
    }

    std::vector<Stripe> stripes_;
};

}  // namespace joist::ets
