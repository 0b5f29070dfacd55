// A bucket is chosen by the high bits of the hash and kept sorted, so the keys lie in the order of
// their hashes at any number of buckets.
#include <vector>

#include "vm/ets/index.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/effort.hpp"

namespace joist::ets {
namespace {

class HashIndex final : public Index {
public:
    ~HashIndex() override { free_some(SIZE_MAX); }

    bool free_some(std::size_t most) override {
        for (; most != 0 && !buckets_.empty(); --most, buckets_.pop_back()) {
            for (Object* object = buckets_.back(); object != nullptr;)
                Object::Delete()(std::exchange(object, object->next_in_bucket));
        }
        return buckets_.empty();
    }

    std::size_t steps_to_add() const override {
        return keys_ == buckets_.size() ? keys_ * steps_per_moved_key : 0;
    }

    Object* find(const Key& key) override {
        Object* object = buckets_[bucket_of(key)];
        for (; object != nullptr && object->key.hash <= key.hash; object = object->next_in_bucket) {
            if (holds(*object, key)) return object;
        }
        return nullptr;
    }

    Object::Owner put(const effort::Commit& /*commit*/, Object::Owner object) override {
        const Key key = object->key;
        Object** link = place_of(key);
        Object::Owner previous = *link != nullptr && holds(**link, key) ? unlink(link) : nullptr;
        object->next_in_bucket = *link;
        *link = object.release();
        first_used_ = std::min(first_used_, bucket_of(key));
        if (++keys_ > buckets_.size()) resize(bits_ + 1);
        return previous;
    }

    Object::Owner remove(Key key) override {
        Object** link = place_of(key);
        if (*link == nullptr || !holds(**link, key)) return nullptr;
        const bool shrinks = keys_ <= buckets_.size() / 8;
        if (shrinks) effort::expect(keys_ * steps_per_moved_key);
        const effort::Commit commit;
        Object::Owner previous = unlink(link);
        if (shrinks) resize(bits_ - 1);
        return previous;
    }

    Object* following(const Key* key, Direction /*direction*/) override {
        std::size_t bucket = first_used_;
        if (key != nullptr) {
            Object* object = *place_of(*key);
            if (object != nullptr && holds(*object, *key)) object = object->next_in_bucket;
            if (object != nullptr) return object;
            bucket = bucket_of(*key) + 1;
        }
        while (bucket < buckets_.size() && buckets_[bucket] == nullptr) ++bucket;
        if (key == nullptr) first_used_ = bucket;
        return bucket < buckets_.size() ? buckets_[bucket] : nullptr;
    }

    void measure_buckets(std::vector<std::size_t>& lengths) const override {
        for (const Object* object : buckets_) {
            for (lengths.push_back(0); object != nullptr; object = object->next_in_bucket)
                ++lengths.back();
        }
    }

private:
    static constexpr std::size_t steps_per_moved_key = 16;

    static bool holds(const Object& object, const Key& key) {
        return object.key.hash == key.hash && same(object.key.term, key.term);
    }

    std::size_t bucket_of(const Key& key) const { return key.hash >> (64 - bits_); }

    // The link to the key, or to where it would be.
    Object** place_of(const Key& key) {
        Object** link = &buckets_[bucket_of(key)];
        for (; *link != nullptr; link = &(*link)->next_in_bucket) {
            const Key& other = (*link)->key;
            if (other.hash > key.hash) break;
            if (other.hash == key.hash &&
                (other.term == key.term || std::is_gteq(compare_keys(other.term, key.term)))) {
                break;
            }
        }
        return link;
    }

    Object::Owner unlink(Object** link) {
        JOIST_ASSERT(keys_ != 0);
        --keys_;
        return Object::Owner(std::exchange(*link, (*link)->next_in_bucket));
    }

    void resize(int bits) {
        JOIST_ASSERT(effort::is_committed() && bits >= 1);
        bits_ = bits;
        first_used_ = 0;
        Object* last = nullptr;
        for (Object* object :
             std::exchange(buckets_, std::vector<Object*>(std::size_t{1} << bits))) {
            while (object != nullptr) {
                Object*& first = buckets_[bucket_of(object->key)];
                (first == nullptr ? first : last->next_in_bucket) = object;
                last = object;
                object = std::exchange(object->next_in_bucket, nullptr);
            }
        }
    }

    int bits_ = 1;
    std::vector<Object*> buckets_ = std::vector<Object*>(2);
    std::size_t keys_ = 0;
    std::size_t first_used_ = 0;  // no bucket before it has anything
};

}  // namespace

std::unique_ptr<Index> make_hash_index() { return std::make_unique<HashIndex>(); }

}  // namespace joist::ets
