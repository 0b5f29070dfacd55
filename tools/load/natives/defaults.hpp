// What a test and a user add to each request: the base URL, and default headers. For the scheduler
// that runs the user's process.
#pragma once

#include <string>
#include <string_view>

#include "tools/load/plan/load_plan.hpp"
#include "tools/load/run/user.hpp"

namespace joist::load {

// A URL that starts with `/` goes after the base, in `buffer`. Any other is given back as it is.
inline std::string_view with_base(const LoadPlan& plan, std::string_view url, std::string& buffer) {
    if (!plan.base || !url.starts_with('/')) return url;
    buffer.reserve(plan.base->text.size() + url.size());
    return buffer.assign(plan.base->text).append(url);
}

// For a request whose own options have been read.
inline void add_default_headers(const LoadPlan& plan, const User& user, const Endpoint& endpoint,
                                Request& request) {
    if (user.headers.empty() && plan.headers.empty()) return;
    const bool is_for_stranger = plan.base && plan.base->endpoint != endpoint;
    user.headers.add_to(request, is_for_stranger);
    plan.headers.add_to(request, is_for_stranger);
}

}  // namespace joist::load
