// Decides what each text of a journey's requests is in the script: a constant, a value that is
// picked up from an earlier reply, or a parameter. A secret is never a constant. For one thread.
#pragma once

#include <map>
#include <set>

#include "tools/load/import/reply_values.hpp"
#include "tools/load/import/script_text.hpp"

namespace joist::load {

class Correlator {
public:
    // Secrets, with the names of their parameters.
    using Secrets = std::map<std::string, std::string>;

    // `known` are secrets that an earlier pass found. A text may hold one before the request in
    // which it shows itself to be one.
    Correlator(const Journey& journey, const Secrets& known);

    // For a text of the present request. `name` is that of its field, or empty in a path.
    Interpolation pieces_of(const std::string& name, const std::string& text);
    // The register that holds a number of the present request, if it is not a constant.
    std::optional<std::string> register_of_number(const std::string& name,
                                                  const std::string& digits);
    // The register that holds a parameter.
    std::string register_of(const JourneyParameter& parameter);
    // Declares a register that is set just before the present request, by that call.
    std::string prepare(std::string_view hint, const std::string& call);

    // Goes on to the next request. It gives the statements that the present one needs first.
    std::string end_request();

    // These are whole once every request has ended.
    const Secrets& secrets() const { return secrets_; }
    // By their names in the script, with their defaults.
    const std::map<std::string, std::optional<std::string>>& parameters() const {
        return parameters_;
    }
    // The statements that pick values up from the reply to that request.
    const std::string& captures_of(std::size_t request) const { return captures_[request]; }
    std::size_t capture_count() const { return captured_.size(); }
    bool searches_text() const { return searches_text_; }

private:
    struct Offer {
        ReplyValue value;
        std::size_t request = 0;
        bool is_encoded = false;  // the request has it with its percent-encoding undone
        std::string holder{};     // the register, once it is picked up
    };

    Offer* offer_for(const std::string& name, const std::string& text);
    Offer* offer_in_recent_text(const std::string& name, const std::string& text);
    std::string capture(Offer& offer);
    std::string register_of_secret(const std::string& name, const std::string& text);
    Interpolation pieces_of_cookies(const std::string& list);
    void capture_words_of(const std::string& text);
    Interpolation split_at_known(const std::string& text);

    const Journey& journey_;
    std::size_t request_ = 0;
    UniqueNames names_;
    std::map<std::string, Offer> offers_;  // the latest of each value
    // What the client has sent of its own accord. A reply that repeats it is not its source.
    std::set<std::string> sent_;
    Secrets secrets_;
    std::map<std::string, std::string> captured_;         // registers, by their recorded values
    std::map<std::string, std::string> names_in_script_;  // of parameters, by their own names
    std::map<std::string, std::optional<std::string>> parameters_;
    std::vector<std::string> captures_;
    std::string preparations_;
    bool searches_text_ = false;
};

}  // namespace joist::load
