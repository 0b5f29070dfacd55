// Boost.Beast parses every reply but the plainest. It is slow to compile, so no other file includes
// it.
#include <boost/beast/http/basic_parser.hpp>

#include "tools/load/http/plain_head.hpp"
#include "tools/load/http/reply.hpp"
#include "tools/load/http/url.hpp"

namespace joist::load {
namespace {

namespace http = boost::beast::http;
using Error = boost::beast::error_code;
using Text = boost::beast::string_view;

constexpr int switching_protocols = 101;

// Trailers are dropped, since RFC 9112 forbids adding them to the headers. Newer versions of Beast
// hand them to this function, and older ones, which lack it, to on_field_impl().
class ParserOfAnyVersion : public http::basic_parser<false> {
    // NOLINTNEXTLINE(modernize-use-override): it overrides only in the newer versions
    virtual void on_trailer_field_impl(http::field, Text, Text, Error&) {}
};

class Parser final : public ParserOfAnyVersion {
public:
    Parser(Reply& reply, const ReplyOptions& reply_options)
        : reply_(reply), expectation_(reply_options) {
        header_limit(2 * most_head_bytes);  // which the reader enforces
        body_limit(reply_options.has_no_body ? UINT64_MAX : reply_options.most_body_bytes);
        skip(reply_options.has_no_body);
        reply.fields.clear();
    }

    // Takes what it can off the front.
    Error feed(std::string_view& bytes) {
        Error error;
        bytes.remove_prefix(put(boost::asio::const_buffer(bytes.data(), bytes.size()), error));
        return error;
    }

private:
    void on_response_impl(int code, Text /*reason*/, int /*version*/, Error& error) override {
        reply_.status = code;
        if (code < 100) error = http::error::bad_status;
        if (code == 204 || code == 304) body_limit(UINT64_MAX);
    }
    void on_field_impl(http::field known, Text name, Text value, Error& /*error*/) override {
        if (is_header_done()) return;
        if (expectation_.is_discarded && known != http::field::location &&
            known != http::field::set_cookie)
            return;
        for (const char c : name) reply_.fields += in_lower_case(c);
        reply_.fields.append(": ").append(value.data(), value.size()) += '\n';
    }
    std::size_t on_body_impl(Text bytes, Error& /*error*/) override {
        if (!expectation_.is_discarded) reply_.body.append(bytes.data(), bytes.size());
        return bytes.size();
    }
    std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text bytes, Error& error) override {
        return on_body_impl(bytes, error);
    }
    void on_request_impl(http::verb, Text, Text, int, Error&) override {}
    void on_header_impl(Error&) override {}
    void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
    void on_chunk_header_impl(std::uint64_t, Text, Error&) override {}
    void on_finish_impl(Error&) override {}

    Reply& reply_;
    const ReplyOptions& expectation_;
};

// The length of the head, with the empty line that ends it, or 0 if that has not arrived. The
// search starts at `from`.
std::size_t head_size(std::string_view bytes, std::size_t from) {
    for (std::size_t at = bytes.find('\n', from); at != bytes.npos; at = bytes.find('\n', at + 1)) {
        const std::string_view next = bytes.substr(at + 1);
        if (next.starts_with("\r\n")) return at + 3;
        if (next.starts_with('\n')) return at + 2;
    }
    return 0;
}

// Beast refuses some heads that browsers take: with bare line feeds, with spaces before a colon or
// in the status line, or with no reason.
std::string tidied(std::string_view head) {
    std::string tidy;
    while (!head.empty()) {
        std::string line(head.substr(0, head.find('\n')));
        head.remove_prefix(line.size() + 1);
        if (line.ends_with('\r')) line.pop_back();
        if (tidy.empty()) {
            const auto are_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
            line += ' ';
            line.erase(std::unique(line.begin(), line.end(), are_spaces), line.end());
        } else if (const std::size_t colon = line.find(':'); colon != line.npos && colon != 0) {
            const std::size_t end = line.find_last_not_of(" \t", colon - 1) + 1;
            line.erase(end, colon - end);
        }
        tidy += line + "\r\n";
    }
    return tidy;
}

std::string_view cause_of(Error error) {
    if (!error || error == http::error::need_more) return "";
    if (error == http::error::partial_message) return "connection_closed";
    if (error == http::error::header_limit) return "header_too_large";
    return error == http::error::body_limit ? "body_too_large" : "bad_reply";
}

class Reader final : public ReplyReader {
public:
    Reader(Reply& reply, ReplyOptions reply_options) : reply_(reply), expectation_(reply_options) {}

    std::string_view take(std::string_view bytes) override {
        if (!has_head() && head_bytes_ == 0 && pending_.empty()) {
            plain_ = read_plain_head(bytes, expectation_, reply_);
            if (plain_) bytes.remove_prefix(plain_->size);
        }
        return plain_ ? take_plain_body(bytes) : parse(bytes);
    }

    std::string_view take_end() override {
        if (!parser_) return is_done() ? "" : "connection_closed";
        Error error;
        parser_->put_eof(error);
        return cause_of(error);
    }

    bool has_head() const override { return plain_ || parser_; }
    std::string_view rest() const override { return pending_; }
    bool is_done() const override {
        return plain_ ? plain_->body_size == 0 : parser_ && parser_->is_done();
    }
    bool keeps_alive() const override {
        return (plain_ ? plain_->keeps_alive : parser_->keep_alive()) && pending_.empty() &&
               reply_.status != switching_protocols;
    }

private:
    std::string_view take_plain_body(std::string_view bytes) {
        const std::string_view part = bytes.substr(0, plain_->body_size);
        plain_->body_size -= part.size();
        if (!expectation_.is_discarded) reply_.body += part;
        if (part.size() != bytes.size()) pending_ += bytes.substr(part.size());
        return "";
    }

    std::string_view parse(std::string_view bytes) {
        const std::size_t held = pending_.size();
        if (held != 0) bytes = pending_ += bytes;
        // The head is searched from where the last search ended.
        for (std::size_t from = std::max<std::size_t>(held, 3) - 3; !parser_; from = 0) {
            // Some servers send an extra line end after the previous body.
            bytes.remove_prefix(std::min(bytes.find_first_not_of("\r\n"), bytes.size()));
            if (!std::string_view("HTTP/1.").starts_with(bytes.substr(0, 7))) return "bad_reply";
            const std::size_t size = head_size(bytes, from);
            if (size == 0) break;
            if (const std::string_view cause = read_head(bytes.substr(0, size)); !cause.empty())
                return cause;
            bytes.remove_prefix(size);
        }
        Error error;
        while (parser_ && !parser_->is_done() && !bytes.empty() && !error)
            error = parser_->feed(bytes);
        // Newer versions of Beast have a limit of their own on a chunk's size line.
        constexpr std::size_t longest_size_line = 4096;
        if (error == http::error::bad_chunk_extension &&
            std::min(bytes.find('\n', 2), bytes.size()) > longest_size_line)
            return "header_too_large";
        if (!cause_of(error).empty()) return cause_of(error);
        const bool is_untouched = held != 0 && bytes.size() == pending_.size();
        if (!is_untouched) pending_ = std::string(bytes);
        if (!is_done() && head_bytes_ + pending_.size() > most_head_bytes)
            return "header_too_large";
        return "";
    }

    std::string_view read_head(std::string_view head) {
        head_bytes_ += head.size();
        if (head_bytes_ > most_head_bytes) return "header_too_large";
        std::string_view unread = head;
        Error error = parser_.emplace(reply_, expectation_).feed(unread);
        if (error || !unread.empty()) {
            const std::string tidy = tidied(head);
            error = parser_.emplace(reply_, expectation_).feed(unread = tidy);
        }
        if (error) return error == http::error::need_more ? "bad_reply" : cause_of(error);
        if (reply_.status < 200 && reply_.status != switching_protocols) parser_.reset();
        return "";
    }

    Reply& reply_;
    ReplyOptions expectation_;
    // Once the last head has been read, there is one of these. The first counts its body down.
    std::optional<PlainHead> plain_;
    std::optional<Parser> parser_;
    std::string pending_;  // part of a head, or of a chunk's size line or the trailers
    std::size_t head_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ReplyReader> ReplyReader::start(Reply& reply, ReplyOptions reply_options) {
    return std::make_unique<Reader>(reply, reply_options);
}

}  // namespace joist::load
