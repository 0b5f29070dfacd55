// Copies of the natives of load tests, each of which knows the test that it serves. A native finds
// its test through its own entry, so no global variable is needed. One thread sets them up before
// the run, and any scheduler may then read them.
#pragma once

#include <span>
#include <vector>

#include "vm/native_api/native.hpp"

namespace joist::load {

class LoadTest;

struct BoundNative : Native {
    LoadTest* test = nullptr;
};

class BoundNatives {
public:
    explicit BoundNatives(std::span<const Native* const> natives) {
        for (const Native* native : natives) copies_.push_back({*native});
        for (const BoundNative& copy : copies_) addresses_.push_back(&copy);
    }
    BoundNatives(const BoundNatives&) = delete;
    BoundNatives& operator=(const BoundNatives&) = delete;

    std::span<const Native* const> natives() const { return addresses_; }

    // The script is loaded with the natives before there is a test, so this is a second step.
    // A search takes it again for each trial, once the last one's VM is gone.
    void bind_to(LoadTest& test) {
        for (BoundNative& copy : copies_) copy.test = &test;
    }

private:
    std::vector<BoundNative> copies_;
    std::vector<const Native*> addresses_;
};

}  // namespace joist::load
