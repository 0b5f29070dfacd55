#include "tools/load/import/script_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "tools/load/http/request.hpp"
#include "tools/load/http/url.hpp"
#include "tools/load/import/correlator.hpp"
#include "tools/load/import/document.hpp"
#include "tools/load/import/named_secrets.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

using Terms = std::vector<std::string>;

bool has_register(const Interpolation& pieces) {
    return std::ranges::any_of(pieces, &TextPiece::is_register);
}

// A map reads better, but only a list keeps a name that comes twice, or the order of the names.
std::string pairs_term(const NamedTexts& terms, bool keeps_order) {
    std::set<std::string> names;
    for (const NamedText& term : terms) keeps_order |= !names.insert(term.name).second;
    Terms entries;
    for (const auto& [name, term] : terms) {
        entries.push_back(keeps_order ? fmt::format("{{{}, {}}}", quote_for_script(name), term)
                                      : fmt::format("{} => {}", quote_for_script(name), term));
    }
    return keeps_order ? bracketed("[", entries, "]") : bracketed("#{", entries, "}");
}

std::string query_text(std::string_view text) {
    std::string encoded;
    append_escaped(encoded, text);
    return encoded;
}

// Some signs mean something to a server only if they are not encoded, as in `/Orders(7):cancel`.
std::string segment_text(std::string_view text) {
    constexpr std::string_view plain_signs = ":@!$&'()*+,=";
    std::string encoded;
    for (const char& c : text)
        plain_signs.find(c) != plain_signs.npos ? encoded.push_back(c)
                                                : append_escaped(encoded, {&c, 1});
    return encoded;
}

class ScriptWriter {
public:
    ScriptWriter(const Journey& journey, const Correlator::Secrets& known)
        : journey_(journey), correlator_(journey, known) {
        for (const std::string& name : journey.earlier_cookies) {
            cookies_ += fmt::format("if {0} =/= \"\"\ncall http:set_cookie(\"/\", {1}, {0})\nend\n",
                                    correlator_.register_of({name, ""}), quote_for_script(name));
        }
        find_common_headers();
        for (const JourneyRequest& request : journey.requests) {
            try {
                const std::string call = call_for(request);
                calls_.push_back({correlator_.end_request(), call});
            } catch (const std::runtime_error& error) {
                throw std::runtime_error(
                    fmt::format("request {}: {}", calls_.size() + 1, error.what()));
            }
        }
    }

    const Correlator::Secrets& secrets() const { return correlator_.secrets(); }

    ImportedScript write(std::string_view module) const {
        std::string source =
            fmt::format(".module {}\n.base {}\n", plain_name(module),
                        journey_.base.empty() ? "" : quote_for_script(journey_.base));
        for (const auto& [name, value] : common_headers_)
            source += fmt::format(".header {}\n", quote_for_script(name + ": " + value));
        std::string start;
        for (const auto& [name, usual] : correlator_.parameters()) {
            source +=
                fmt::format(".param {}{}\n", name, usual ? " = " + quote_for_script(*usual) : "");
            start += fmt::format("{} = param {}\n", register_for(name), name);
        }
        for (const auto& [file, name] : assets_)
            source += fmt::format(".asset {} = {}\n", name, quote_for_script(file));
        source += ".scenario journey/0, cookies clear\n\nfn journey()\n" + start + cookies_;
        for (std::size_t i = 0; i < calls_.size(); ++i) {
            if (const auto pause = journey_.requests[i].think_before.count())
                source += fmt::format("\ncall load:think({}ms)\n", pause);
            const std::string& captures = correlator_.captures_of(i);
            const bool keeps_reply = captures.find("(Reply, ") != std::string::npos;
            source += fmt::format("{}{}call {}\n{}", calls_[i].preparations,
                                  keeps_reply ? "Reply = " : "", calls_[i].call, captures);
        }
        source += "ret ok\nend\n";
        if (correlator_.searches_text()) source += text_between_function;
        return {source, notes()};
    }

private:
    struct Call {
        std::string preparations;
        std::string call;
    };

    std::vector<std::string> notes() const {
        std::vector<std::string> notes{
            fmt::format("requests: {}; values picked up from replies: {}", calls_.size(),
                        correlator_.capture_count())};
        notes.insert(notes.end(), journey_.notes.begin(), journey_.notes.end());
        if (!rounded_requests_.empty()) {
            notes.push_back(fmt::format("very long numbers may have been rounded, in request {}",
                                        fmt::join(rounded_requests_, ", ")));
        }
        Terms flags;
        if (journey_.base.empty()) flags.emplace_back("--base URL");
        for (const auto& [name, usual] : correlator_.parameters()) {
            if (!usual) flags.push_back(fmt::format("-e {}=...", name));
        }
        if (!flags.empty()) notes.push_back(fmt::format("run it with {}", fmt::join(flags, " ")));
        for (const std::string& name : journey_.earlier_cookies) {
            notes.push_back(fmt::format(
                "the cookie {} was set before the recording; if it is needed, give it with -e",
                name));
        }
        for (const auto& [file, name] : assets_)
            notes.push_back(
                fmt::format("it uploads {}, which it looks for beside the script", file));
        for (std::string& note : notes) note = printable(note);
        return notes;
    }

    // Only headers that describe the client are shared, since those are never tokens or secrets.
    void find_common_headers() {
        for (const char* name : {"user-agent", "accept", "accept-language", "accept-encoding"}) {
            const std::optional<std::string> value = journey_.requests.front().header(name);
            const auto has_it = [&](const JourneyRequest& request) {
                return request.header(name) == value;
            };
            const auto is_in_it = [&value](const auto& parameter) {
                return value->find(parameter.first) != std::string::npos;
            };
            if (value && is_header_value(*value) &&
                std::ranges::none_of(journey_.parameters, is_in_it) &&
                journey_.requests.size() > 1 && std::ranges::all_of(journey_.requests, has_it))
                common_headers_.push_back({name, *value});
        }
    }

    std::string text_term(const std::string& name, const std::string& text) {
        return quote_for_script(pieces_of_field(name, text));
    }

    std::string call_for(const JourneyRequest& request) {
        if (!is_token(request.method)) throw std::runtime_error("its method is not valid");
        options_.clear();
        step_ = request.method;
        const std::string url = url_term(request);
        const std::string implied_type = add_body(request);
        add_headers(request, implied_type);
        if (const auto& user = request.user_and_password) {
            options_.push_back(fmt::format("basic_auth => {{{}, {}}}",
                                           text_term("auth user", user->first),
                                           text_term("password", user->second)));
        }
        if (!request.follows_redirects) options_.emplace_back("redirects => 0");
        if (request.failing_status)
            options_.push_back(fmt::format("expect => {}", *request.failing_status));
        if (request.timeout)
            options_.push_back(fmt::format("timeout => {}ms", request.timeout->count()));

        const std::string step = plain_name(request.step.empty() ? step_ : request.step);
        const std::string& method = request.method;
        const bool may_omit_options =
            method == "GET" || method == "HEAD" || method == "DELETE" || method == "POST";
        const std::string options =
            options_.empty() && may_omit_options ? "" : ", " + bracketed("#{", options_, "}");
        if (may_omit_options || method == "PUT" || method == "PATCH")
            return fmt::format("http:{}({}, {}{})", in_lower_case(method), step, url, options);
        return fmt::format("http:request({}, {}, {}{})", step, quote_for_script(method), url,
                           options);
    }

    // What is constant keeps the encoding that it was recorded with.
    void append_url_part(Interpolation& url, const std::string& name, const std::string& encoded,
                         bool is_of_query) {
        const Interpolation pieces = pieces_of_field(name, percent_decoded(encoded, is_of_query));
        if (!has_register(pieces)) return url.push_back({encoded});
        for (const auto& [text, is_register] : pieces) {
            TextPiece& piece = url.emplace_back(TextPiece{"", is_register});
            if (!is_register) piece.text = is_of_query ? query_text(text) : segment_text(text);
            if (is_register)
                piece.text = correlator_.prepare(text + " in url", "http:escape(" + text + ')');
        }
    }

    void append_url_field(Interpolation& url, const char* separator, const std::string& field,
                          bool is_of_query) {
        const std::size_t value_at = field.find('=') + 1;
        url.push_back({separator + field.substr(0, value_at)});
        const std::string name = value_at == 0 ? "query" : field.substr(0, value_at - 1);
        append_url_part(url, percent_decoded(name, true), field.substr(value_at), is_of_query);
    }

    std::string url_term(const JourneyRequest& request) {
        const std::size_t mark = request.target.find('?');
        Interpolation url{{request.origin == journey_.base ? "" : request.origin}};
        for (const std::string& segment : split_at(request.target.substr(1, mark - 1), "/")) {
            // A segment may have parameters, as in `cart;jsessionid=A1`.
            const std::vector<std::string> parts = split_at(segment, ";");
            const std::string& word = parts.front();
            url.push_back({"/"});
            append_url_part(url, "", word, false);
            // A step is a kind of request, so its name leaves out what may differ.
            if (url.back().text == word && word.find_first_of("0123456789%") == std::string::npos)
                step_ += ' ' + word;
            for (std::size_t i = 1; i < parts.size(); ++i)
                append_url_field(url, ";", parts[i], false);
        }
        if (request.target.substr(0, mark) == "/") step_ += " home";
        if (mark == std::string::npos) return quote_for_script(url);
        const char* separator = "?";
        for (const std::string& field : split_at(request.target.substr(mark + 1), "&"))
            append_url_field(url, std::exchange(separator, "&"), field, true);
        return quote_for_script(url);
    }

    void add_headers(const JourneyRequest& request, const std::string& implied_type) {
        NamedTexts terms;
        for (const auto& [name, value] : request.headers) {
            const std::string lower = in_lower_case(name);
            if (!is_header_name(name) || !is_header_value(value))
                throw std::runtime_error(
                    fmt::format("the header {} cannot be sent", printable(name)));
            if (find_header(common_headers_, lower) ||
                (lower == "content-type" && value == implied_type))
                continue;
            // A server compares this with its own address, so it has to move with the base.
            const bool is_own_origin = lower == "origin" && value == journey_.base;
            terms.push_back({lower, is_own_origin ? correlator_.register_of({"origin", value})
                                                  : text_term(name, value)});
        }
        if (!terms.empty()) options_.push_back("headers => " + pairs_term(terms, false));
    }

    std::string asset_register(const std::string& file) {
        std::string& name = assets_[file];
        if (name.empty()) name = asset_names_.take(file.substr(file.rfind('/') + 1));
        return correlator_.prepare(name, fmt::format("load:asset({})", name));
    }

    // Gives the Content-Type that the option sends by itself.
    std::string add_body(const JourneyRequest& request) {
        const std::string type = in_lower_case(request.header("content-type").value_or(""));
        if (request.body_file) options_.push_back("body => " + asset_register(*request.body_file));
        if (!request.parts.empty()) add_parts(request.parts);
        if (!request.body) return "";
        if (const std::optional<Document> json = try_json_document(*request.body)) {
            has_json_register_ = has_inexact_number_ = false;
            const std::string term = json_term("", *json);
            if (has_json_register_ || !has_inexact_number_) {
                if (has_inexact_number_) rounded_requests_.push_back(calls_.size() + 1);
                options_.push_back("json => " + term);
                return "application/json";
            }
        }
        const bool is_form = type.starts_with("application/x-www-form-urlencoded");
        if (std::optional<NamedTexts> fields = is_form ? read_form(*request.body) : std::nullopt) {
            for (auto& [name, value] : *fields) value = field_term(name, value);
            options_.push_back("form => " + pairs_term(*fields, false));
            return "application/x-www-form-urlencoded";
        }
        options_.push_back(
            "body => " + quote_for_script(pieces_of_free_text(*request.body, TextKind::document)));
        return "";
    }

    // A field may hold a whole document, with secrets of its own.
    std::string field_term(const std::string& name, const std::string& text) {
        return quote_for_script(pieces_of_field(name, text, TextKind::document));
    }

    // A text that is no secret as a whole may still have some inside it, as a URL or a query has.
    Interpolation pieces_of_field(const std::string& name, const std::string& text,
                                  TextKind kind = TextKind::value) {
        Interpolation whole = correlator_.pieces_of(name, text);
        const bool is_replaced = !whole.empty() && whole.back().is_register &&
                                 (whole.size() == 1 || is_secret_field(name));
        if (is_replaced || find_named_secrets(text, kind).empty()) return whole;
        return pieces_of_free_text(text, kind);
    }

    Interpolation pieces_of_free_text(const std::string& text, TextKind kind) {
        Interpolation pieces;
        const auto add = [&](const std::string& name, std::size_t from, std::size_t to) {
            const Interpolation more = correlator_.pieces_of(name, text.substr(from, to - from));
            pieces.insert(pieces.end(), more.begin(), more.end());
        };
        std::size_t done = 0;
        for (const auto& [name, start, end] : find_named_secrets(text, kind)) {
            add("text", done, start);
            add(name, start, end);
            done = end;
        }
        add("text", done, text.size());
        return pieces;
    }

    void add_parts(const std::vector<FormPart>& parts) {
        NamedTexts terms;
        for (const FormPart& part : parts) {
            std::string term =
                part.file ? asset_register(*part.file) : field_term(part.name, part.value);
            if (!is_header_value(part.type))
                throw std::runtime_error("the type of a part cannot be sent");
            Terms options{"body => " + term};
            if (part.filename) options.push_back("filename => " + quote_for_script(*part.filename));
            if (!part.type.empty()) options.push_back("type => " + quote_for_script(part.type));
            if (options.size() > 1 || term.starts_with('[')) term = bracketed("#{", options, "}");
            terms.push_back({part.name, term});
        }
        options_.push_back("multipart => " + pairs_term(terms, true));
    }

    // All that is inside a secret is secret.
    // NOLINTNEXTLINE(misc-no-recursion): a Document has a limited depth
    std::string json_term(const std::string& name, const Document& value) {
        if (value.is_null()) return "nil";
        if (value.is_string()) {
            const Interpolation pieces = pieces_of_field(name, value.get<std::string>());
            has_json_register_ |= has_register(pieces);
            return quote_for_script(pieces);
        }
        if (value.is_number_integer()) {
            const auto holder = correlator_.register_of_number(name, value.dump());
            has_json_register_ |= holder.has_value();
            return holder.value_or(value.dump());
        }
        // An integer past 64 bits has been read as a float.
        constexpr double largest_exact = 1e15;
        has_inexact_number_ |= value.is_number() && std::abs(value.get<double>()) > largest_exact;
        if (!value.is_structured()) return value.dump();
        Terms terms;
        for (const auto& part : value.items()) {
            const bool keeps_name =
                value.is_array() || (is_secret_field(name) && !is_secret_field(part.key()));
            const std::string term = json_term(keeps_name ? name : part.key(), part.value());
            terms.push_back(value.is_array() ? term : quote_for_script(part.key()) + " => " + term);
        }
        return value.is_array() ? bracketed("[", terms, "]") : bracketed("#{", terms, "}");
    }

    const Journey& journey_;
    Correlator correlator_;
    NamedTexts common_headers_;
    std::string cookies_;
    std::vector<Call> calls_;
    std::map<std::string, std::string> assets_;  // their names, by file
    UniqueNames asset_names_;
    std::vector<std::size_t> rounded_requests_;
    // Of the present request.
    Terms options_;
    std::string step_;
    bool has_json_register_ = false;
    bool has_inexact_number_ = false;
};

}  // namespace

ImportedScript write_script(const Journey& journey, std::string_view module) {
    if (journey.requests.empty()) throw std::runtime_error("it has no request to import");
    const ScriptWriter first_pass(journey, {});
    return ScriptWriter(journey, first_pass.secrets()).write(module);
}

}  // namespace joist::load
