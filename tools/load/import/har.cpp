#include "tools/load/import/har.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "tools/load/http/url.hpp"
#include "tools/load/import/form_parts.hpp"
#include "tools/text/base64.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

using std::chrono::milliseconds;

// A shorter gap is the browser's own work, and no pause of its user's.
constexpr milliseconds shortest_think{100};

struct HarEntry {
    const Document* json = nullptr;
    JourneyRequest request{};
    std::int64_t status = 0;
    milliseconds start{};
    milliseconds end{};
    bool is_used = false;  // as a hop of an earlier entry's redirect
};

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [text](auto start) { return text.starts_with(start); });
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, text) != words.end();
}

// As in 2024-05-01T12:00:00.250+02:00.
milliseconds read_har_time(const std::string& text) {
    std::tm parts{};
    const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
    if (rest == nullptr) throw std::runtime_error("`startedDateTime` is not a date and a time");
    milliseconds time = std::chrono::seconds(timegm(&parts));
    if (*rest == '.') {
        int worth = 100;
        for (++rest; *rest >= '0' && *rest <= '9'; ++rest, worth /= 10)
            time += milliseconds((*rest - '0') * worth);
    }
    std::tm zone{};
    if (strptime(rest, "%z", &zone) != nullptr) time -= std::chrono::seconds(zone.tm_gmtoff);
    return time;
}

NamedTexts read_named_texts(const Document& list) {
    NamedTexts texts;
    for (const Document& entry : list)
        texts.push_back({text_member(entry, "name"), text_member(entry, "value")});
    return texts;
}

std::string reply_type_of(const HarEntry& entry) {
    return in_lower_case(
        text_member(member(member(*entry.json, "response"), "content"), "mimeType"));
}

bool is_static_file(const HarEntry& entry) {
    if (entry.request.method != "GET") return false;
    const std::string path = in_lower_case(split_at(entry.request.target, "?").front());
    const std::string type = reply_type_of(entry);
    return is_one_of(text_member(*entry.json, "_resourceType"),
                     {"image", "stylesheet", "script", "font", "media", "manifest"}) ||
           starts_with_any(type, {"image/", "font/", "audio/", "video/", "text/css",
                                  "application/wasm", "application/font"}) ||
           type.find("javascript") != std::string::npos ||
           is_one_of(path.substr(std::min(path.rfind('.'), path.size())),
                     {".css", ".js", ".mjs", ".map", ".png", ".jpg", ".jpeg", ".gif", ".svg",
                      ".ico", ".webp", ".avif", ".woff", ".woff2", ".ttf", ".webmanifest"});
}

// The client writes some of these itself. The others describe the browser or what it had cached.
bool is_header_of_browser(const std::string& lower) {
    return starts_with_any(lower, {":", "sec-", "proxy-"}) ||
           is_one_of(lower, {"host",
                             "content-length",
                             "transfer-encoding",
                             "connection",
                             "cookie",
                             "keep-alive",
                             "te",
                             "expect",
                             "upgrade",
                             "referer",
                             "priority",
                             "dnt",
                             "upgrade-insecure-requests",
                             "if-none-match",
                             "if-modified-since",
                             "cache-control",
                             "pragma",
                             "alt-used",
                             "traceparent",
                             "tracestate"});
}

RecordedReply read_har_reply(const HarEntry& entry) {
    const Document& response = member(*entry.json, "response");
    const Document& content = member(response, "content");
    RecordedReply reply{read_named_texts(member(response, "headers")),
                        text_member(content, "text")};
    if (text_member(content, "encoding") == "base64")
        reply.body = decode_base64(reply.body).value_or("");
    // Firefox joins the cookies with line breaks, and some exports have them only in this list.
    NamedTexts cookies = read_named_texts(member(response, "cookies"));
    for (const auto& [name, value] : cookies)
        reply.headers.push_back({"set-cookie", name + '=' + value});
    for (const NamedText& header : NamedTexts(reply.headers)) {
        if (in_lower_case(header.name) != "set-cookie") continue;
        const std::vector<std::string> lines = split_at(header.value, "\n");
        for (std::size_t i = 1; i < lines.size(); ++i)
            reply.headers.push_back({header.name, lines[i]});
    }
    return reply;
}

void read_har_body(const Document& data, JourneyRequest& request) {
    if (!data.is_object()) return;
    const std::string type = request.header("content-type").value_or(text_member(data, "mimeType"));
    std::string text = text_member(data, "text");
    if (text_member(data, "encoding") == "base64") text = decode_base64(text).value_or("");
    if (in_lower_case(type).starts_with("multipart/form-data")) {
        request.parts = read_form_parts(type, text);
        for (const Document& part : request.parts.empty() ? member(data, "params") : Document()) {
            request.parts.push_back({.name = text_member(part, "name"),
                                     .value = text_member(part, "value"),
                                     .type = text_member(part, "contentType")});
            if (part.contains("fileName"))
                request.parts.back().filename = text_member(part, "fileName");
        }
        name_missing_files(request.parts);
        std::erase_if(request.headers,
                      [](auto& h) { return in_lower_case(h.name) == "content-type"; });
        return;
    }
    request.body = text.empty() ? encode_form(read_named_texts(member(data, "params"))) : text;
    if (!type.empty() && !request.header("content-type"))
        request.headers.push_back({"Content-Type", type});
}

class HarReader {
public:
    HarReader(const Document& list, std::span<const std::string> hosts) : hosts_(hosts) {
        for (std::size_t i = 0; i < list.size(); ++i) {
            try {
                add_entry(list[i]);
            } catch (const std::runtime_error& error) {
                throw std::runtime_error(fmt::format("entry {}: {}", i + 1, error.what()));
            }
        }
        std::ranges::stable_sort(entries_, {}, &HarEntry::start);
    }

    Journey read() {
        choose_base();
        std::optional<milliseconds> last_end;
        for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
            if (entry->is_used || !is_wanted(*entry)) continue;
            if (journey_.requests.size() == most_imported_requests) {
                throw std::runtime_error(
                    fmt::format("it has more than {} requests to import", most_imported_requests));
            }
            JourneyRequest request = entry->request;
            note_cookies(request);
            std::erase_if(request.headers, [](const NamedText& header) {
                return is_header_of_browser(in_lower_case(header.name));
            });
            read_har_body(member(member(*entry->json, "request"), "postData"), request);
            replace_missing_body(*entry, request);
            if (last_end && entry->start - *last_end >= shortest_think)
                request.think_before = entry->start - *last_end;
            last_end = std::max(last_end.value_or(entry->start), follow_redirects(entry, request));
            journey_.requests.push_back(std::move(request));
        }
        add_notes();
        return std::move(journey_);
    }

private:
    using Place = std::vector<HarEntry>::iterator;

    void add_entry(const Document& json) {
        const Document& request = member(json, "request");
        const std::string url = text_member(request, "url");
        HarEntry entry{&json};
        entry.request.method = text_member(request, "method");
        if (url.empty() || entry.request.method.empty())
            throw std::runtime_error("it has no `request` with a `method` and a `url`");
        if (!set_url(entry.request, url)) {
            if (url.starts_with("ws")) ++left_out_["WebSockets and streams of events"];
            return;
        }
        entry.request.headers = read_named_texts(member(request, "headers"));
        const Document& status = member(member(json, "response"), "status");
        entry.status = status.is_number_integer() ? status.get<std::int64_t>() : 0;
        entry.start = read_har_time(text_member(json, "startedDateTime"));
        const Document& time = member(json, "time");
        constexpr double longest_ms = 1e9;
        const double taken = time.is_number() ? std::clamp(time.get<double>(), 0.0, longest_ms) : 0;
        entry.end = entry.start + milliseconds(static_cast<std::int64_t>(taken));
        entries_.push_back(std::move(entry));
    }

    // A recording often starts with a redirect to the site, so its first page says more than its
    // first request does.
    void choose_base() {
        auto first = std::ranges::find_if(entries_, [](const HarEntry& entry) {
            return entry.status == 200 && reply_type_of(entry).starts_with("text/html");
        });
        if (first == entries_.end()) first = std::ranges::find_if_not(entries_, is_static_file);
        if (first != entries_.end()) journey_.base = first->request.origin;
        for (const std::string& host : hosts_) {
            if (std::ranges::none_of(
                    entries_, [&](auto& entry) { return is_of(entry.request.origin, host); }))
                throw std::runtime_error(fmt::format("--host {} is not in it", printable(host)));
        }
    }

    static bool is_of(const std::string& origin, const std::string& host) {
        const Endpoint endpoint = Url::parse(origin).value_or(Url{}).endpoint;
        return is_one_of(in_lower_case(host), {endpoint.host, endpoint.authority(), origin});
    }

    bool is_kept_origin(const std::string& origin) const {
        return origin == journey_.base ||
               std::ranges::any_of(hosts_, [&](auto& host) { return is_of(origin, host); });
    }

    bool is_wanted(const HarEntry& entry) {
        const char* reason =
            is_static_file(entry)                                   ? "static files"
            : entry.request.header("access-control-request-method") ? "CORS preflights"
            : entry.status < 100 || entry.status > 599              ? "requests that got no reply"
            : entry.status == 101 || reply_type_of(entry).starts_with("text/event-stream")
                ? "WebSockets and streams of events"
                : nullptr;
        if (reason != nullptr) {
            ++left_out_[reason];
        } else if (!is_kept_origin(entry.request.origin)) {
            other_origins_.insert(entry.request.origin);
        }
        return reason == nullptr && is_kept_origin(entry.request.origin);
    }

    // Browsers leave some bodies out of a recording, such as that of a form with a file. A request
    // without its body would test something else, so the script asks for a file in its place.
    void replace_missing_body(const HarEntry& entry, JourneyRequest& request) {
        const Document& size = member(member(*entry.json, "request"), "bodySize");
        const std::optional<std::string> length = entry.request.header("content-length");
        const bool had_body = length ? length->find_first_of("123456789") != std::string::npos
                                     : size.is_number() && size.get<double>() > 0;
        const bool is_form = in_lower_case(entry.request.header("content-type").value_or(""))
                                 .starts_with("multipart/form-data");
        if (!(had_body || is_form) || entry.request.method == "GET" || !request.parts.empty() ||
            !request.body.value_or("").empty())
            return;
        const std::size_t number = journey_.requests.size() + 1;
        const std::string file = fmt::format("body-{}.bin", number);
        journey_.notes.push_back(
            fmt::format("the recording lacks the body of request {}, so {} stands for {}", number,
                        file, is_form ? "its form; write the real fields into the script" : "it"));
        request.body.reset();
        if (!is_form) {
            request.body_file = file;
            return;
        }
        request.parts.push_back({.name = "file", .filename = file, .file = file});
        std::erase_if(request.headers, [](const NamedText& header) {
            return in_lower_case(header.name) == "content-type";
        });
    }

    // The script keeps cookies as the browser did, so only those from before the recording matter.
    void note_cookies(const JourneyRequest& request) {
        for (const auto& [header, list] : request.headers) {
            if (in_lower_case(header) != "cookie") continue;
            for (const std::string& cookie : split_at(list, ";")) {
                const std::string name = without_outer_spaces(split_at(cookie, "=").front());
                if (name.empty() || !known_cookies_.insert(name).second) continue;
                if (is_secret_field(name) ||
                    in_lower_case(name).find("sess") != std::string::npos ||
                    in_lower_case(name).ends_with("sid")) {
                    journey_.earlier_cookies.push_back(name);
                } else {
                    ++left_out_["cookies from before the recording"];
                }
            }
        }
    }

    // The script follows a redirect by itself, so the entries of the hops are no requests of their
    // own. It must not be led to a host that was left out. Gives the time of the last reply.
    milliseconds follow_redirects(Place first, JourneyRequest& request) {
        NamedTexts cookies;
        std::vector<Place> hops;
        for (Place entry = first;; hops.push_back(entry)) {
            request.reply = read_har_reply(*entry);
            NamedTexts& headers = request.reply->headers;
            headers.insert(headers.begin(), cookies.begin(), cookies.end());
            cookies.clear();
            for (const NamedText& header : headers) {
                if (in_lower_case(header.name) != "set-cookie") continue;
                cookies.push_back(header);
                known_cookies_.insert(without_outer_spaces(split_at(header.value, "=").front()));
            }
            if (entry->status >= 400) request.failing_status = static_cast<int>(entry->status);
            const std::optional<Url> from =
                Url::parse(entry->request.origin + entry->request.target);
            const std::string location =
                find_header(headers, "location")
                    .value_or(text_member(member(*entry->json, "response"), "redirectURL"));
            const bool is_redirect = entry->status / 100 == 3 && !location.empty() && from;
            const std::optional<Url> to = is_redirect ? Url::parse(location, &*from) : std::nullopt;
            if (!to) return entry->end;
            if (!is_kept_origin(to->endpoint.url())) {
                // A limit on the hops would fail the request, so each becomes a request of its own.
                for (const Place hop : hops) hop->is_used = false;
                request.follows_redirects = false;
                request.reply = read_har_reply(*first);
                return first->end;
            }
            // A recording may lack a hop, and a later POST to the same place is no part of it.
            const std::string& method = entry->request.method;
            const bool becomes_get =
                entry->status == 303 ? method != "HEAD" : entry->status < 303 && method == "POST";
            const Place next = std::find_if(entry + 1, entries_.end(), [&](const HarEntry& other) {
                return !other.is_used && other.request.origin == to->endpoint.url() &&
                       other.request.target == to->target &&
                       other.request.method == (becomes_get ? "GET" : method);
            });
            constexpr std::size_t most_hops = 20;
            if (next == entries_.end() || hops.size() == most_hops) return entry->end;
            (entry = next)->is_used = true;
        }
    }

    void add_notes() {
        for (const auto& [kind, count] : left_out_)
            journey_.notes.push_back(fmt::format("left out {}: {}", kind, count));
        if (!other_origins_.empty()) {
            journey_.notes.push_back(
                fmt::format("left out other hosts, which --host would keep: {}",
                            fmt::join(other_origins_, ", ")));
        }
    }

    std::span<const std::string> hosts_;
    std::vector<HarEntry> entries_;
    Journey journey_;
    std::set<std::string> known_cookies_;
    std::set<std::string> other_origins_;
    std::map<std::string, std::size_t> left_out_;
};

}  // namespace

Journey read_har(const Document& archive, std::span<const std::string> hosts) {
    const Document& entries = member(member(archive, "log"), "entries");
    if (!entries.is_array()) throw std::runtime_error("its `log` has no list of `entries`");
    return HarReader(entries, hosts).read();
}

}  // namespace joist::load
