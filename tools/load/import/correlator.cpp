#include "tools/load/import/correlator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tools/load/http/url.hpp"

namespace joist::load {
namespace {

// A shorter text may well occur inside another by chance.
constexpr std::size_t shortest_sought_secret = 6;
constexpr std::size_t shortest_sought_token = 12;

// It was made by a machine, and so is unlikely to be the same in the next session.
bool looks_generated(const std::string& text, std::size_t least_size) {
    return text.size() >= least_size && text.find_first_of("0123456789") != std::string::npos &&
           text.find_first_of(" :") == std::string::npos && !text.starts_with('/');
}

bool names_identifier(const std::string& name) {
    const std::string plain = '_' + plain_name(name);
    return plain.ends_with("_id") || plain.ends_with("_uuid") || plain.ends_with("_ids");
}

bool is_web_token(const std::string& text) {
    return text.starts_with("eyJ") && std::ranges::count(text, '.') == 2;
}

bool is_secret(const std::string& name, const std::string& text) {
    const bool is_blank = text.empty() || text == "true" || text == "false";
    return !is_blank && (is_secret_field(name) || is_web_token(text));
}

}  // namespace

Correlator::Correlator(const Journey& journey, const Secrets& known)
    : journey_(journey), secrets_(known), captures_(journey.requests.size()) {
    names_.take("reply");
}

// Two of one name are two parameters if their defaults differ, as the `id` of two paths may.
std::string Correlator::register_of(const JourneyParameter& parameter) {
    std::string& name = names_in_script_[parameter.usual ? parameter.name + '\0' + *parameter.usual
                                                         : parameter.name];
    if (name.empty()) name = names_.take(parameter.name);
    parameters_.emplace(name, parameter.usual);
    return register_for(name);
}

// Two secrets of one name are two parameters.
std::string Correlator::register_of_secret(const std::string& name, const std::string& text) {
    const std::string& hint = secrets_.emplace(text, name.empty() ? "token" : name).first->second;
    // Every text is searched for each of them, and nobody would give so many with -e.
    constexpr std::size_t most_secrets = 500;
    if (secrets_.size() > most_secrets)
        throw std::runtime_error(fmt::format("there are more than {} secrets", most_secrets));
    std::string& in_script = names_in_script_['=' + text];
    if (in_script.empty()) in_script = names_.take(hint);
    parameters_.emplace(in_script, std::nullopt);
    return register_for(in_script);
}

std::string Correlator::prepare(std::string_view hint, const std::string& call) {
    std::string holder = register_for(names_.take(hint));
    preparations_ += fmt::format("{} = call {}\n", holder, call);
    return holder;
}

std::string Correlator::capture(Offer& offer) {
    if (!offer.holder.empty()) return offer.holder;
    const std::string name = names_.take(offer.value.name);
    offer.holder = register_for(name);
    std::string& statements = captures_[offer.request];
    statements += fmt::format("{0} = call {1}\ncall load:check({2}_found, {0} =/= undefined)\n",
                              offer.holder, offer.value.call, name);
    if (offer.is_encoded)
        statements += fmt::format("{0} = call uri_string:unquote(f\"{{{0}}}\")\n", offer.holder);
    searches_text_ |= offer.value.source == ReplyValue::Source::text;
    return offer.holder;
}

Correlator::Offer* Correlator::offer_for(const std::string& name, const std::string& text) {
    const auto found = offers_.find(text);
    if (found == offers_.end()) return nullptr;
    const ReplyValue& value = found->second.value;
    // What a request has created has another number in each iteration.
    const bool is_new_identifier = journey_.requests[found->second.request].method != "GET" &&
                                   names_identifier(value.name) &&
                                   (name.empty() || names_identifier(name));
    const bool fits =
        looks_generated(text, 8) || is_secret(name, text) || is_new_identifier ||
        (value.source == ReplyValue::Source::hidden_input && value.name == name) ||
        (value.source == ReplyValue::Source::header && in_lower_case(name) == "if-match");
    return fits ? &found->second : nullptr;
}

// A password may be shown on a page, as that of a demonstration is, and is still the user's to
// give.
Correlator::Offer* Correlator::offer_in_recent_text(const std::string& name,
                                                    const std::string& text) {
    constexpr std::size_t replies_searched = 20;
    const bool is_token = is_secret(name, text)
                              ? text.size() >= shortest_sought_token &&
                                    in_lower_case(name).find("pass") == std::string::npos
                              : looks_generated(text, 2 * shortest_sought_token);
    if (!is_token || sent_.contains(text)) return nullptr;
    for (std::size_t i = request_; i-- > 0 && request_ - i <= replies_searched;) {
        const std::optional<RecordedReply>& reply = journey_.requests[i].reply;
        if (const auto value =
                reply ? find_in_text(*reply, name.empty() ? "token" : name, text) : std::nullopt)
            return &(offers_[text] = {*value, i});
    }
    return nullptr;
}

// A variable in one cookie says nothing of the others, which are still secrets.
// NOLINTNEXTLINE(misc-no-recursion): only once
Interpolation Correlator::pieces_of_cookies(const std::string& list) {
    Interpolation pieces;
    for (const std::string& cookie : split_at(list, ";")) {
        const std::size_t value_at = cookie.find('=') + 1;
        const std::string name = cookie.substr(0, value_at);
        pieces.push_back({pieces.empty() ? name : ';' + name});
        const Interpolation value = pieces_of(name + " cookie", cookie.substr(value_at));
        pieces.insert(pieces.end(), value.begin(), value.end());
    }
    return pieces;
}

// NOLINTNEXTLINE(misc-no-recursion): only once, for a cookie or what follows a credential's scheme
Interpolation Correlator::pieces_of(const std::string& name, const std::string& text) {
    if (text.empty()) return {};
    Offer* offer = offer_for(name, text);
    const std::size_t space = text.find(' ');
    if (offer == nullptr && space != std::string::npos &&
        in_lower_case(name).ends_with("authorization")) {
        const bool is_basic = in_lower_case(text).starts_with("basic ");
        Interpolation pieces =
            pieces_of(is_basic ? "credentials" : "token", text.substr(space + 1));
        pieces.insert(pieces.begin(), {text.substr(0, space + 1)});
        return pieces;
    }
    if (offer == nullptr) offer = offer_in_recent_text(name, text);
    if (offer != nullptr) return {{captured_[text] = capture(*offer), true}};
    sent_.insert(text);
    const bool has_placeholder = std::ranges::any_of(journey_.parameters, [&text](auto& entry) {
        return text.find(entry.first) != std::string::npos;
    });
    if (has_placeholder && in_lower_case(name) == "cookie") return pieces_of_cookies(text);
    const bool is_known = text.size() >= shortest_sought_secret && secrets_.contains(text);
    if (is_known || (is_secret(name, text) && !has_placeholder))
        return {{register_of_secret(name, text), true}};
    return split_at_known(text);
}

std::optional<std::string> Correlator::register_of_number(const std::string& name,
                                                          const std::string& digits) {
    Offer* offer = offer_for(name, digits);
    if (offer != nullptr && offer->value.is_number) return captured_[digits] = capture(*offer);
    if (offer == nullptr && !is_secret(name, digits)) return std::nullopt;
    const std::string text = offer != nullptr ? capture(*offer) : register_of_secret(name, digits);
    return prepare(name + " number", fmt::format("erlang:binary_to_integer({})", text));
}

void Correlator::capture_words_of(const std::string& text) {
    const auto is_of_word = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '-' || c == '_';
    };
    for (auto start = text.begin(); start != text.end();) {
        const auto end = std::find_if_not(start, text.end(), is_of_word);
        const std::string word(start, end);
        const auto found =
            looks_generated(word, shortest_sought_token) ? offers_.find(word) : offers_.end();
        if (found != offers_.end()) captured_[word] = capture(found->second);
        start = std::find_if(end, text.end(), is_of_word);
    }
}

// The leftmost of the placeholders, secrets and tokens is taken first, and of two there the longer.
Interpolation Correlator::split_at_known(const std::string& text) {
    capture_words_of(text);
    std::map<std::size_t, std::string> places;
    const auto seek = [&](const std::string& known, std::size_t least_size) {
        if (known.size() < least_size) return;
        for (std::size_t at = 0; (at = text.find(known, at)) != std::string::npos;
             at += known.size()) {
            if (known.size() > places[at].size()) places[at] = known;
        }
    };
    for (const auto& [placeholder, parameter] : journey_.parameters) seek(placeholder, 1);
    for (const auto& [secret, name] : secrets_) seek(secret, shortest_sought_secret);
    for (const auto& [token, holder] : captured_) seek(token, shortest_sought_token);
    Interpolation pieces;
    std::size_t done = 0;
    for (const auto& [at, known] : places) {
        if (at < done) continue;
        if (at > done) pieces.push_back({text.substr(done, at - done)});
        pieces.push_back({journey_.parameters.contains(known)
                              ? register_of(journey_.parameters.at(known))
                          : captured_.contains(known) ? captured_.at(known)
                                                      : register_of_secret("", known),
                          true});
        done = at + known.size();
    }
    if (done < text.size()) pieces.push_back({text.substr(done)});
    return pieces;
}

std::string Correlator::end_request() {
    if (const std::optional<RecordedReply>& reply = journey_.requests[request_].reply) {
        for (const ReplyValue& value : values_in(*reply)) {
            if (sent_.contains(value.value) && !names_identifier(value.name)) continue;
            // A reply that repeats what an earlier one created is not a better source.
            const auto earlier = offers_.find(value.value);
            if (earlier != offers_.end() && names_identifier(value.name) &&
                journey_.requests[earlier->second.request].method != "GET" &&
                journey_.requests[request_].method == "GET")
                continue;
            offers_[value.value] = {value, request_};
            const std::string decoded = percent_decoded(value.value, false);
            if (value.source == ReplyValue::Source::cookie && decoded != value.value)
                offers_[decoded] = {value, request_, true};
        }
    }
    ++request_;
    return std::exchange(preparations_, {});
}

}  // namespace joist::load
