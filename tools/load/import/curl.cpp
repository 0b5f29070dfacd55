#include "tools/load/import/curl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include "tools/load/http/url.hpp"
#include "tools/load/import/form_parts.hpp"
#include "tools/load/import/shell_words.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/quantities.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

struct CurlOption {
    enum class Use : std::uint8_t {
        request,  // it shapes the request
        output,   // it only changes what curl shows or saves
        flag,     // `joist load` has a flag for it
    };

    std::string_view name;
    char letter;
    bool takes_value;
    Use use = Use::request;
    std::string_view flag{};
};

constexpr auto shapes_output = CurlOption::Use::output;
constexpr auto has_flag = CurlOption::Use::flag;
constexpr auto curl_options = std::to_array<CurlOption>({
    {"url", 0, true},
    {"request", 'X', true},
    {"header", 'H', true},
    {"data", 'd', true},
    {"data-raw", 0, true},
    {"data-binary", 0, true},
    {"data-ascii", 0, true},
    {"data-urlencode", 0, true},
    {"json", 0, true},
    {"form", 'F', true},
    {"form-string", 0, true},
    {"upload-file", 'T', true},
    {"get", 'G', false},
    {"head", 'I', false},
    {"user", 'u', true},
    {"oauth2-bearer", 0, true},
    {"cookie", 'b', true},
    {"user-agent", 'A', true},
    {"referer", 'e', true},
    {"location", 'L', false},
    {"compressed", 0, false},
    {"max-time", 'm', true},
    {"globoff", 'g', false},
    {"basic", 0, false},
    {"silent", 's', false, shapes_output},
    {"show-error", 'S', false, shapes_output},
    {"verbose", 'v', false, shapes_output},
    {"include", 'i', false, shapes_output},
    {"fail", 'f', false, shapes_output},
    {"fail-with-body", 0, false, shapes_output},
    {"no-progress-meter", 0, false, shapes_output},
    {"no-buffer", 'N', false, shapes_output},
    {"remote-name", 'O', false, shapes_output},
    {"output", 'o', true, shapes_output},
    {"write-out", 'w', true, shapes_output},
    {"dump-header", 'D', true, shapes_output},
    {"cookie-jar", 'c', true, shapes_output},
    {"insecure", 'k', false, has_flag, "-k"},
    {"cacert", 0, true, has_flag, "--cacert"},
    {"cert", 'E', true, has_flag, "--cert"},
    {"key", 0, true, has_flag, "--key"},
    {"proxy", 'x', true, has_flag, "--proxy"},
    {"resolve", 0, true, has_flag, "--resolve"},
    {"unix-socket", 0, true, has_flag, "--unix-socket"},
    {"http1.1", 0, false, has_flag, "--http 1.1"},
    {"http2", 0, false, has_flag, "--http 2"},
    {"http2-prior-knowledge", 0, false, has_flag, "--http 2"},
});

const CurlOption& find_curl_option(const std::string& written) {
    const auto found = std::ranges::find_if(curl_options, [&written](const CurlOption& option) {
        return written.starts_with("--") ? written.substr(2) == option.name
                                         : written[1] != 0 && written[1] == option.letter;
    });
    if (found != curl_options.end()) return *found;
    throw std::runtime_error(fmt::format("curl's option {} cannot be imported",
                                         printable(split_at(written, "=").front())));
}

// A word of -F goes up to the next `;`, unless it is in double quotes. Within those, a backslash
// escapes a quote or itself.
std::string take_form_word(std::string_view& rest) {
    std::string word;
    std::size_t at = 1;
    for (; rest.starts_with('"') && at < rest.size() && rest[at] != '"'; ++at) {
        if (rest.substr(at, 2) == "\\\"" || rest.substr(at, 2) == "\\\\") ++at;
        word += rest[at];
    }
    const bool is_quoted = rest.starts_with('"') && at < rest.size();
    const std::size_t end = std::min(rest.find(';', is_quoted ? at : 0), rest.size());
    if (!is_quoted) word = without_outer_spaces(rest.substr(0, end));
    rest.remove_prefix(end);
    return word;
}

class CurlReader {
public:
    explicit CurlReader(Journey& journey) : journey_(journey) {
        request_.follows_redirects = false;
    }

    void read(const std::vector<std::string>& words) {
        if (std::filesystem::path(words.front()).stem() != "curl")
            throw std::runtime_error("this is not a curl command");
        for (std::size_t i = 1; i < words.size(); ++i) {
            std::string word = words[i];
            if (word.size() < 2 || word[0] != '-') use("url", word);
            // Letters may share one dash, and the last may have its value joined to it.
            while (word.size() >= 2 && word[0] == '-') {
                const std::string written = word.starts_with("--") ? word : word.substr(0, 2);
                const CurlOption& option = find_curl_option(written);
                std::string value = word.substr(written.size());
                word = option.takes_value ? "" : '-' + value;
                if (option.takes_value && value.empty()) {
                    if (++i == words.size()) throw std::runtime_error(written + " needs a value");
                    value = words[i];
                }
                if (option.use == CurlOption::Use::request) use(option.name, value);
                if (option.use == has_flag) add_note(option);
            }
        }
        finish();
    }

private:
    void add_note(const CurlOption& option) {
        const std::string note =
            fmt::format("for curl's --{}, run `joist load` with {}", option.name, option.flag);
        if (std::ranges::count(journey_.notes, note) == 0) journey_.notes.push_back(note);
    }

    void use(std::string_view name, const std::string& value) {
        if (name.starts_with("data") || name == "json") return add_data(name, value);
        if (!is_utf8(value)) throw std::runtime_error(fmt::format("--{} is not UTF-8", name));
        if (name == "url") urls_.push_back(value);
        if (name == "request") method_ = value;
        if (name == "header") add_header(value);
        if (name.starts_with("form")) add_part(value, name == "form");
        if (name == "upload-file") request_.body_file = value;
        if (name == "upload-file" || name == "head")
            usual_method_ = name == "head" ? "HEAD" : "PUT";
        if (name == "get") puts_data_in_query_ = true;
        if (name == "user") set_user(value);
        if (name == "oauth2-bearer") defaults_.push_back({"Authorization", "Bearer " + value});
        // Without `=` it names a jar, and a script has its own.
        if (name == "cookie" && value.find('=') != std::string::npos)
            request_.headers.push_back({"Cookie", value});
        if (name == "user-agent") defaults_.push_back({"User-Agent", value});
        if (name == "referer") defaults_.push_back({"Referer", value});
        if (name == "location") request_.follows_redirects = true;
        if (name == "compressed")
            defaults_.push_back({"Accept-Encoding", "deflate, gzip, br, zstd"});
        if (name == "max-time")
            request_.timeout =
                std::chrono::ceil<std::chrono::milliseconds>(parse_duration(value + 's'));
    }

    // `Name:` takes a header away, and `Name;` sends an empty one.
    void add_header(const std::string& line) {
        const std::size_t end = line.find_first_of(":;");
        if (end == std::string::npos) throw std::runtime_error("a header is written 'Name: value'");
        const std::string name = line.substr(0, end);
        const std::string value = without_outer_spaces(line.substr(end + 1));
        named_headers_.insert(in_lower_case(name));
        const bool is_clients_own =
            in_lower_case(name) == "content-length" || in_lower_case(name) == "transfer-encoding";
        if (!is_clients_own && (!value.empty() || line[end] == ';'))
            request_.headers.push_back({name, value});
    }

    void set_user(const std::string& text) {
        const std::size_t colon = text.find(':');
        request_.user_and_password = {text.substr(0, colon),
                                      colon != std::string::npos
                                          ? text.substr(colon + 1)
                                          : journey_.placeholder_for("password")};
    }

    void add_data(std::string_view name, const std::string& value) {
        const bool is_json = name == "json";
        defaults_.push_back(
            {"Content-Type", is_json ? "application/json" : "application/x-www-form-urlencoded"});
        if (is_json) defaults_.push_back({"Accept", "application/json"});
        if (name != "data-raw" && name != "data-urlencode" && value.starts_with('@')) {
            if (request_.body_file || !is_utf8(value))
                throw std::runtime_error("a body can be read from only one file, named in UTF-8");
            request_.body_file = value.substr(1);
            return;
        }
        std::string& body = request_.body ? *request_.body : request_.body.emplace();
        if (!body.empty() && !is_json) body += '&';
        if (name != "data-urlencode") return void(body += value);
        const std::size_t sign = value.find('=');
        if (sign == std::string::npos && value.find('@') != std::string::npos)
            throw std::runtime_error("--data-urlencode from a file cannot be imported");
        if (sign != std::string::npos && sign != 0) body += value.substr(0, sign + 1);
        append_escaped(body, std::string_view(value).substr(sign + 1));
    }

    // As in `photo=@cat.png;type=image/png`. With `<`, a file is the content of a plain field.
    void add_part(const std::string& text, bool has_syntax) {
        const std::size_t sign = text.find('=');
        if (sign == std::string::npos) throw std::runtime_error("a part of a form is NAME=VALUE");
        FormPart& part =
            request_.parts.emplace_back(FormPart{text.substr(0, sign), text.substr(sign + 1)});
        if (!has_syntax) return;
        std::string_view rest = std::string_view(text).substr(sign + 1);
        const bool is_upload = rest.starts_with('@');
        const bool is_file = is_upload || rest.starts_with('<');
        rest.remove_prefix(is_file ? 1 : 0);
        part.value = take_form_word(rest);
        if (is_file) part.file = part.value;
        if (is_upload) part.filename = std::filesystem::path(part.value).filename().string();
        for (bool is_in_type = false; !rest.empty();) {
            rest.remove_prefix(std::min(rest.find_first_not_of("; \t"), rest.size()));
            if (rest.starts_with("filename=")) {
                rest.remove_prefix(rest.find('=') + 1);
                part.filename = take_form_word(rest);
                is_in_type = false;
            } else if (rest.starts_with("type=")) {
                rest.remove_prefix(rest.find('=') + 1);
                part.type = take_form_word(rest);
                is_in_type = true;
            } else if (is_in_type && !rest.starts_with("headers=") &&
                       !rest.starts_with("encoder=")) {
                if (!rest.empty()) part.type += ';' + take_form_word(rest);
            } else if (!rest.empty()) {
                throw std::runtime_error(
                    "after a `;` in -F, only type= and filename= can be imported; for a `;` in a "
                    "value, use --form-string");
            }
        }
    }

    void finish() {
        const std::array bodies{request_.body.has_value(), request_.body_file.has_value(),
                                !request_.parts.empty()};
        const auto body_count = std::ranges::count(bodies, true);
        if (body_count > 1) throw std::runtime_error("its data is of kinds that cannot be joined");
        if (request_.body_file == "-" || (puts_data_in_query_ && request_.body_file))
            throw std::runtime_error("write the data in the command, or name a file for the body");
        if (urls_.empty()) throw std::runtime_error("the command has no URL");
        std::string query;
        if (puts_data_in_query_ && request_.body)
            query = *std::exchange(request_.body, std::nullopt);
        if (puts_data_in_query_ || !request_.parts.empty()) named_headers_.insert("content-type");
        const bool posts = body_count != 0 && !puts_data_in_query_;
        request_.method = method_.value_or(usual_method_.value_or(posts ? "POST" : "GET"));
        for (const NamedText& header : defaults_) {
            if (named_headers_.insert(in_lower_case(header.name)).second)
                request_.headers.push_back(header);
        }
        split_written_form();
        for (std::string url : urls_) {
            if (!query.empty()) url += (url.find('?') == std::string::npos ? '?' : '&') + query;
            add_request(url);
        }
    }

    // A browser's "Copy as cURL" writes a form with files out as data, without the files' content.
    void split_written_form() {
        const std::string type = request_.header("content-type").value_or("");
        if (!request_.body || !in_lower_case(type).starts_with("multipart/form-data")) return;
        request_.parts = read_form_parts(type, *request_.body);
        if (request_.parts.empty()) return;
        name_missing_files(request_.parts);
        request_.body.reset();
        std::erase_if(request_.headers, [](const NamedText& header) {
            return in_lower_case(header.name) == "content-type";
        });
    }

    // A URL that starts with a variable is taken to start with the base.
    void add_request(std::string url) {
        JourneyRequest request = request_;
        const auto base = std::ranges::find_if(journey_.parameters, [&url](const auto& entry) {
            return url.starts_with(entry.first);
        });
        const bool starts_with_base = base != journey_.parameters.end();
        if (starts_with_base) url.replace(0, base->first.size(), "http://base");
        if (url.find("://") == std::string::npos) url.insert(0, "http://");
        if (!set_url(request, url)) throw std::runtime_error("its URL is not of http or https");
        if (starts_with_base) request.origin.clear();
        // With -T, a URL that names no file takes the name of the one that is sent.
        if (usual_method_ == "PUT" && request.body_file && request.target.ends_with('/') &&
            request.target.find('?') == std::string::npos)
            append_escaped(request.target,
                           std::filesystem::path(*request.body_file).filename().string());
        for (const auto& [placeholder, parameter] : journey_.parameters) {
            if (request.origin.find(placeholder) != std::string::npos)
                throw std::runtime_error(
                    "a variable may be the start of a URL, but not a part of its host");
        }
        if (journey_.requests.empty()) journey_.base = request.origin;
        if (journey_.requests.size() == most_imported_requests)
            throw std::runtime_error(fmt::format("more than {} requests", most_imported_requests));
        journey_.requests.push_back(std::move(request));
    }

    Journey& journey_;
    JourneyRequest request_;
    std::vector<std::string> urls_;
    std::optional<std::string> method_;
    std::optional<std::string> usual_method_;
    bool puts_data_in_query_ = false;
    // Headers that other options stand for. One that -H names takes their place.
    NamedTexts defaults_;
    std::set<std::string> named_headers_;
};

}  // namespace

Journey read_curl(std::string_view text) {
    Journey journey;
    const auto expand = [&journey](const std::string& name) {
        return journey.placeholder_for(in_lower_case(name));
    };
    for (ShellCommand& command : split_shell_commands(text, expand)) {
        // Documentation shows a prompt before a command.
        if (command.words.size() > 1 && command.words.front() == "$")
            command.words.erase(command.words.begin());
        try {
            CurlReader(journey).read(command.words);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(fmt::format("line {}: {}", command.line, error.what()));
        }
    }
    return journey;
}

}  // namespace joist::load
