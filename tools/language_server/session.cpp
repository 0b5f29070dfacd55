#include "tools/language_server/session.hpp"

#include <utility>
#include <vector>

#include "tools/language_server/formatting.hpp"
#include "tools/language_server/framing.hpp"
#include "tools/language_server/json_values.hpp"
#include "tools/language_server/navigation.hpp"
#include "tools/runtime/exit_code.hpp"

namespace joist::lsp {
namespace {

// The editor sends the whole text at each change, which is `1`. Sources are small, and no slip can
// then leave the two sides with different texts.
constexpr std::string_view server_capabilities = R"({
    "positionEncoding": "utf-16",
    "textDocumentSync": {"openClose": true, "change": 1, "save": true},
    "hoverProvider": true,
    "definitionProvider": true,
    "completionProvider": {"triggerCharacters": [":", "@", "?", "."]},
    "documentFormattingProvider": true
})";

constexpr std::string_view request_to_watch_files = R"({
    "id": "watch",
    "method": "client/registerCapability",
    "params": {"registrations": [{
        "id": "modules",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": {"watchers": [{"globPattern": "**/*.{jasm,jbc,beam}"}]}
    }]}
})";

// The editor lists the formats that it takes, with the one that it prefers first.
bool prefers_markdown(const Json& formats) {
    return formats.is_array() && !formats.empty() && formats.front() == "markdown";
}

const std::string& document_uri_in(const Json& params) {
    return string_in(member(params, {"textDocument"}), "uri");
}

std::string changed_text(std::string text, const Json& changes) {
    if (!changes.is_array())
        throw RequestError(ErrorCode::invalid_params, "`contentChanges` must be an array");
    for (const Json& change : changes) {
        const Json& range = member(change, {"range"});
        const std::size_t start =
            range.is_null() ? 0 : offset_in(text, position_in(range, "start"));
        const std::size_t end =
            range.is_null() ? text.size() : offset_in(text, position_in(range, "end"));
        if (end < start)
            throw RequestError(ErrorCode::invalid_params, "a range ends before it starts");
        text.replace(start, end - start, string_in(change, "text"));
    }
    return text;
}

}  // namespace

class Session::Dispatcher {
public:
    enum class Phase : std::uint8_t { uninitialized, running, shut_down };

    Dispatcher(ProgramSources sources, std::function<void(std::string_view)> send)
        : workspace_(std::move(sources)),
          checker_(workspace_),
          words_(language_words(workspace_.languages())),
          send_(std::move(send)) {}

    void receive(std::string_view bytes) {
        frames_.add(bytes);
        while (!has_ended) {
            const std::optional<Frame> frame = frames_.next();
            if (!frame) return;
            if (frame->kind == Frame::Kind::body) {
                handle_body(frame->text);
            } else if (frame->kind == Frame::Kind::refused) {
                send_error({}, ErrorCode::invalid_request, frame->text);
            } else {
                send_error({}, ErrorCode::parse_error, frame->text);
                throw std::runtime_error("the input is not the Language Server Protocol: " +
                                         frame->text);
            }
        }
    }

    bool has_work() const { return phase == Phase::running && checker_.has_work(); }

    void work() {
        for (const FileFindings& file : checker_.work())
            notify("textDocument/publishDiagnostics", json_of(file));
    }

    Phase phase = Phase::uninitialized;
    bool has_ended = false;

private:
    void send_message(Json message) {
        message["jsonrpc"] = "2.0";
        send_(framed(message.dump(-1, ' ', false, Json::error_handler_t::replace)));
    }

    void notify(const char* method, Json params) {
        send_message({{"method", method}, {"params", std::move(params)}});
    }

    void send_error(const Json& id, ErrorCode code, const std::string& message) {
        send_message(
            {{"id", id}, {"error", {{"code", static_cast<int>(code)}, {"message", message}}}});
    }

    void handle_body(std::string_view body) {
        const std::optional<std::string> text = parsable_json(body);
        if (!text) {
            return send_error({}, ErrorCode::parse_error,
                              fmt::format("a message nests more than {} deep", max_json_depth));
        }
        const Json message = Json::parse(*text, nullptr, false);
        if (message.is_discarded())
            return send_error({}, ErrorCode::parse_error, "a message is not valid JSON");
        handle_message(message);
    }

    void handle_message(const Json& message) {
        // The server's one request needs nothing from its response.
        if (!message.contains("method") &&
            (message.contains("result") || message.contains("error")))
            return;
        const Json& id = member(message, {"id"});
        const Json& method = member(message, {"method"});
        const bool is_request = id.is_string() || id.is_number_integer();
        if (member(message, {"jsonrpc"}) != "2.0" || !method.is_string() ||
            is_request != message.contains("id")) {
            return send_error(
                is_request ? id : Json(), ErrorCode::invalid_request,
                "a message is an object with `jsonrpc` as \"2.0\", a `method` that is "
                "a string, and perhaps an `id` that is a string or an integer");
        }
        const auto& name = method.get_ref<const std::string&>();
        const auto fail = [&](ErrorCode code, const std::string& cause) {
            if (is_request) return send_error(id, code, cause);
            // A notification has no response, so the editor's log is told.
            notify("window/logMessage", {{"type", 1}, {"message", name + ": " + cause}});
        };
        Json result;
        try {
            if (!is_request) return handle_notification(name, member(message, {"params"}));
            result = handle_request(name, member(message, {"params"}));
        } catch (const RequestError& error) {
            return fail(error.code, error.what());
        } catch (const std::runtime_error& error) {
            return fail(ErrorCode::request_failed, error.what());
        }
        send_message({{"id", id}, {"result", std::move(result)}});
    }

    Json handle_request(const std::string& method, const Json& params) {
        if (phase == Phase::shut_down)
            throw RequestError(ErrorCode::invalid_request, "the server has been shut down");
        if (method == "initialize") return initialize(params);
        if (phase == Phase::uninitialized)
            throw RequestError(ErrorCode::server_not_initialized, "`initialize` must come first");
        if (method == "textDocument/hover") return hover(params);
        if (method == "textDocument/definition") return definition(params);
        if (method == "textDocument/completion") return completion(params);
        if (method == "textDocument/formatting") return formatting(params);
        if (method != "shutdown")
            throw RequestError(ErrorCode::method_not_found, "the server has no method " + method);
        phase = Phase::shut_down;
        return nullptr;
    }

    // The protocol has a server pass over the notifications that it does not know. That includes
    // `$/cancelRequest`, since each request is answered before the next message is read.
    void handle_notification(const std::string& method, const Json& params) {
        if (method == "exit") has_ended = true;
        if (phase != Phase::running) return;
        const Json& document = member(params, {"textDocument"});
        if (method == "initialized") {
            if (std::exchange(can_watch_files_, false))
                send_message(Json::parse(request_to_watch_files));
        } else if (method == "textDocument/didOpen") {
            checker_.note_change(workspace_.open(document_uri_in(params),
                                                 integer_in(document, "version", INT32_MIN),
                                                 string_in(document, "text")));
        } else if (method == "textDocument/didChange") {
            Document& changed = open_document(params);
            const std::int32_t version = integer_in(document, "version", INT32_MIN);
            changed.text = changed_text(changed.text, member(params, {"contentChanges"}));
            changed.version = version;
            checker_.note_change(changed);
        } else if (method == "textDocument/didClose") {
            const Document& closed = open_document(params);
            checker_.note_closing(closed);
            workspace_.close(closed);
        } else if (method == "textDocument/didSave" ||
                   method == "workspace/didChangeWatchedFiles") {
            checker_.note_change_on_disk();
        }
    }

    Document& open_document(const Json& params) {
        const std::string& uri = document_uri_in(params);
        if (Document* document = workspace_.find(uri)) return *document;
        throw RequestError(ErrorCode::invalid_params, uri + " is not open");
    }

    Json initialize(const Json& params) {
        if (phase != Phase::uninitialized)
            throw RequestError(ErrorCode::invalid_request, "`initialize` may be sent only once");
        const Json& client = member(params, {"capabilities"});
        if (!client.is_object())
            throw RequestError(ErrorCode::invalid_params, "`capabilities` must be an object");
        hovers_in_markdown_ =
            prefers_markdown(member(client, {"textDocument", "hover", "contentFormat"}));
        completes_in_markdown_ = prefers_markdown(member(
            client, {"textDocument", "completion", "completionItem", "documentationFormat"}));
        can_watch_files_ =
            member(client, {"workspace", "didChangeWatchedFiles", "dynamicRegistration"}) == true;
        phase = Phase::running;
        return {{"capabilities", Json::parse(server_capabilities)},
                {"serverInfo", {{"name", "joist"}, {"version", JOIST_VERSION}}}};
    }

    Meaning meaning_for(const Json& params) {
        const Position position = position_in(params, "position");
        const Document document = workspace_.document(document_uri_in(params));
        return meaning_at(Scope(workspace_, document), words_, position);
    }

    Json hover(const Json& params) {
        const Meaning meaning = meaning_for(params);
        if (meaning.explanations.empty()) return nullptr;
        return {{"contents", markup_of(meaning.explanations, hovers_in_markdown_)},
                {"range", json_of(meaning.range)}};
    }

    Json definition(const Json& params) {
        const Meaning meaning = meaning_for(params);
        Json locations;  // null, until one is added
        for (const Location& location : meaning.definitions)
            locations.push_back({{"uri", location.uri}, {"range", json_of(location.range)}});
        return locations;
    }

    Json completion(const Json& params) {
        const Position position = position_in(params, "position");
        const Document document = workspace_.document(document_uri_in(params));
        return json_of(completion_at(Scope(workspace_, document), words_, position),
                       completes_in_markdown_);
    }

    // The language has one layout, so the editor's choice of indentation does not bear on it.
    Json formatting(const Json& params) {
        const Document document = workspace_.document(document_uri_in(params));
        Json edits = Json::array();
        for (const TextEdit& edit : formatting_edits(document, workspace_.languages()))
            edits.push_back({{"range", json_of(edit.range)}, {"newText", edit.text}});
        return edits;
    }

    Workspace workspace_;
    Checker checker_;
    std::vector<LanguageWord> words_;
    std::function<void(std::string_view)> send_;
    FrameReader frames_;
    bool hovers_in_markdown_ = false;
    bool completes_in_markdown_ = false;
    bool can_watch_files_ = false;
};

Session::Session(ProgramSources sources, std::function<void(std::string_view)> send)
    : dispatcher_(std::make_unique<Dispatcher>(std::move(sources), std::move(send))) {}

Session::~Session() = default;

void Session::receive(std::string_view bytes) { dispatcher_->receive(bytes); }

bool Session::has_work() const { return dispatcher_->has_work(); }

void Session::work() { dispatcher_->work(); }

bool Session::has_ended() const { return dispatcher_->has_ended; }

int Session::exit_code() const {
    return dispatcher_->phase == Dispatcher::Phase::shut_down ? joist::exit_code::success
                                                              : joist::exit_code::failure;
}

}  // namespace joist::lsp
