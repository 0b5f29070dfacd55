#include "tools/load/http/multipart.hpp"

#include <fmt/format.h>

#include <array>
#include <memory>
#include <random>
#include <utility>

#include "tools/load/http/url.hpp"

namespace joist::load {
namespace {

std::string_view type_of_file(std::string_view filename) {
    static constexpr auto types =
        std::to_array<std::pair<std::string_view, std::string_view>>({{".csv", "text/csv"},
                                                                      {".gif", "image/gif"},
                                                                      {".html", "text/html"},
                                                                      {".jpeg", "image/jpeg"},
                                                                      {".jpg", "image/jpeg"},
                                                                      {".json", "application/json"},
                                                                      {".mp3", "audio/mpeg"},
                                                                      {".mp4", "video/mp4"},
                                                                      {".pdf", "application/pdf"},
                                                                      {".png", "image/png"},
                                                                      {".svg", "image/svg+xml"},
                                                                      {".txt", "text/plain"},
                                                                      {".webp", "image/webp"},
                                                                      {".xml", "application/xml"},
                                                                      {".zip", "application/zip"}});
    const std::string lower = in_lower_case(filename);
    for (const auto& [extension, type] : types) {
        if (lower.ends_with(extension)) return type;
    }
    return "application/octet-stream";
}

// Quotes and line breaks are encoded as browsers do it. Servers take a backslash as an escape, so
// one at the end would hide the closing quote.
void append_part_name(std::string& body, std::string_view name) {
    body += '"';
    for (const char& c : name) {
        if (c == '"' || static_cast<unsigned char>(c) < ' ' || (c == '\\' && &c == &name.back())) {
            append_escaped(body, {&c, 1});
        } else {
            body += c;
        }
    }
    body += '"';
}

void append_delimiter(std::string& body, std::string_view boundary) {
    body.append(body.empty() ? "--" : "\r\n--") += boundary;
}

}  // namespace

std::string new_boundary() {
    // On the heap, since every thread of every program would otherwise carry its state.
    thread_local const auto random = std::make_unique<std::mt19937_64>(std::random_device()());
    return fmt::format("joist{:016x}{:016x}", (*random)(), (*random)());
}

void begin_part(std::string& body, std::string_view boundary, const PartHead& head) {
    append_delimiter(body, boundary);
    append_part_name(body += "\r\nContent-Disposition: form-data; name=", head.name);
    if (head.filename) append_part_name(body += "; filename=", *head.filename);
    if (head.filename || !head.type.empty()) {
        body.append("\r\nContent-Type: ") +=
            head.type.empty() ? type_of_file(*head.filename) : std::string_view(head.type);
    }
    body += "\r\n\r\n";
}

void end_parts(std::string& body, std::string_view boundary) {
    append_delimiter(body, boundary);
    body += "--\r\n";
}

}  // namespace joist::load
