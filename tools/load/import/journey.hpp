// The requests that a recording or a description holds, in a form that no longer depends on where
// they came from. It is plain data. All its text is untrusted, and all but the bodies is UTF-8.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace joist::load {

// A header, or a field of a query or a form.
struct NamedText {
    std::string name;
    std::string value;
};

using NamedTexts = std::vector<NamedText>;

struct FormPart {
    std::string name;
    std::string value{};
    std::optional<std::string> filename{};
    std::string type{};
    // If set, the content is not `value`, but that of this file, which the user must provide.
    std::optional<std::string> file{};
};

struct RecordedReply {
    NamedTexts headers;
    std::string body{};
};

struct JourneyRequest {
    // The value of a header, whose name is given in lower case.
    std::optional<std::string> header(std::string_view name) const;

    std::string method = "GET";
    std::string origin{};  // empty for the journey's base
    std::string target{};  // the path and the query, encoded
    std::string step{};    // words to name it by; by default the method and the path
    NamedTexts headers{};
    std::optional<std::pair<std::string, std::string>> user_and_password{};
    // A request has at most one of these three.
    std::optional<std::string> body{};
    std::optional<std::string> body_file{};
    std::vector<FormPart> parts{};

    bool follows_redirects = true;
    std::optional<int> failing_status{};  // one of 400 or more that is to succeed
    std::optional<std::chrono::milliseconds> timeout{};
    std::chrono::milliseconds think_before{};
    // After any redirects. The cookies that were set on the way are among its headers.
    std::optional<RecordedReply> reply{};
};

struct JourneyParameter {
    std::string name;
    std::optional<std::string> usual;  // without it, the user must give a value
};

struct Journey {
    // Gives a text that stands for that parameter wherever it is put. No encoding changes it.
    std::string placeholder_for(const std::string& name, std::optional<std::string> usual = {});

    std::string base;  // an origin, or empty if the user must give one
    std::vector<JourneyRequest> requests;
    std::map<std::string, JourneyParameter> parameters;  // by placeholder
    // The names of cookies that were there before the first request, and that seem to be secrets.
    std::vector<std::string> earlier_cookies;
    std::vector<std::string> notes;  // for the user; they hold no secret
};

// More than a person would want in one scenario.
constexpr std::size_t most_imported_requests = 2000;

std::optional<std::string> find_header(const NamedTexts& headers, std::string_view lower_name);

// The origin and the target of an http or https URL. Any user and password go to the request too.
// False if it is no such URL.
bool set_url(JourneyRequest& request, std::string_view url);

std::string percent_decoded(std::string text, bool has_plus_for_space);
// The fields of a query or a form. Nothing if it is not one, or not UTF-8.
std::optional<NamedTexts> read_form(std::string_view text);
std::string encode_form(const NamedTexts& fields);

// The pieces between the separators, empty ones too.
std::vector<std::string> split_at(std::string_view text, std::string_view separator);
std::string without_outer_spaces(std::string_view text);

// As names_secret(), but for the few ordinary words that merely contain such a name.
bool is_secret_field(std::string_view name);

}  // namespace joist::load
