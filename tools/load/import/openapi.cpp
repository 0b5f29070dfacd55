#include "tools/load/import/openapi.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "tools/load/http/url.hpp"
#include "tools/load/import/schema_example.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

// As the style `simple` writes a value: a list has commas, and so have an object's names and
// values.
std::string simple_text(const Document& value, std::string_view separator = ",") {
    std::vector<std::string> texts;
    for (const auto& part : value.items()) {
        if (value.is_object()) texts.push_back(part.key());
        texts.push_back(as_plain_text(part.value()));
    }
    return fmt::format("{}", fmt::join(texts, separator));
}

// As the style `form` does: a list repeats the name, and an object gives its own names.
void add_exploded(NamedTexts& fields, const std::string& name, const Document& value) {
    for (const auto& part : value.items())
        fields.push_back({value.is_object() ? part.key() : name, as_plain_text(part.value())});
}

class OpenApiReader {
public:
    explicit OpenApiReader(const Document& root) : root_(root), examples_(root) {}

    Journey read() {
        // On each path, a thing is made before it is read. Nothing is deleted until the end.
        for (const auto& path : member(root_, "paths").items()) {
            for (const char* method : {"POST", "PUT", "PATCH", "GET", "HEAD", "OPTIONS", "DELETE"})
                add_operation(path.key(), path.value(), method);
        }
        auto& requests = journey_.requests;
        const auto deletions = std::ranges::stable_partition(
            requests, [](const JourneyRequest& request) { return request.method != "DELETE"; });
        std::ranges::reverse(deletions);
        if (!requests.empty()) journey_.base = requests.front().origin;
        const auto changes = std::ranges::count_if(requests, [](const JourneyRequest& request) {
            return request.method != "GET" && request.method != "HEAD" &&
                   request.method != "OPTIONS";
        });
        if (changes != 0) {
            journey_.notes.push_back(fmt::format(
                "{} of the requests change or delete data; read the script before you run it",
                changes));
        }
        return std::move(journey_);
    }

private:
    void add_operation(const std::string& path, const Document& reference, const char* method) {
        if (!path.starts_with('/')) return;
        try {
            const Document& item = examples_.resolve(reference);
            const Document& operation = member(item, in_lower_case(method));
            if (!operation.is_object()) return;
            if (journey_.requests.size() == most_imported_requests)
                throw std::runtime_error(
                    fmt::format("more than {} operations", most_imported_requests));
            request_ = {.method = method, .step = text_member(operation, "operationId")};
            if (request_.step.empty()) request_.step = fmt::format("{} {}", method, path);
            path_ = path;
            query_.clear();
            form_ = Document::object();
            add_parameters(item, operation);
            add_credentials(operation.contains("security") ? operation.at("security")
                                                           : member(root_, "security"));
            add_request_body(examples_.resolve(member(operation, "requestBody")));
            set_server(item, operation);
            journey_.requests.push_back(std::move(request_));
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(
                fmt::format("{} {}: {}", method, printable(path), error.what()));
        }
    }

    std::string server_url(const Document& item, const Document& operation) const {
        for (const Document* holder : {&operation, &item, &root_}) {
            const Document& servers = member(*holder, "servers");
            if (servers.empty()) continue;
            std::string url = text_member(servers.front(), "url");
            for (const auto& variable : member(servers.front(), "variables").items()) {
                boost::algorithm::replace_first(url, '{' + variable.key() + '}',
                                                as_plain_text(member(variable.value(), "default")));
            }
            return url;
        }
        const Document& schemes = member(root_, "schemes");
        const std::string host = text_member(root_, "host");
        const bool is_clear = !schemes.empty() && schemes.front() == "http";
        return (host.empty() ? "" : (is_clear ? "http://" : "https://") + host) +
               text_member(root_, "basePath");
    }

    // A server without a host is wherever the document was served from, which the user must say.
    void set_server(const Document& item, const Document& operation) {
        std::string url = server_url(item, operation);
        if (url.ends_with('/')) url.pop_back();
        const bool is_relative = url.find("://") == std::string::npos;
        if (is_relative)
            url.insert(0, url.empty() || url.starts_with('/') ? "http://base" : "http://base/");
        url += path_;
        if (!query_.empty()) url += '?' + encode_form(query_);
        if (!set_url(request_, url))
            throw std::runtime_error("its server has no URL of http or https");
        if (is_relative) request_.origin.clear();
    }

    void add_parameters(const Document& item, const Document& operation) {
        // Those of the operation override those of its path.
        std::map<std::pair<std::string, std::string>, const Document*> parameters;
        for (const Document* holder : {&item, &operation}) {
            for (const Document& reference : member(*holder, "parameters")) {
                const Document& parameter = examples_.resolve(reference);
                parameters[{text_member(parameter, "in"), text_member(parameter, "name")}] =
                    &parameter;
            }
        }
        const Document& consumed =
            member(operation.contains("consumes") ? operation : root_, "consumes");
        const std::string type = consumed.empty() ? "" : as_plain_text(consumed.front());
        for (const auto& [key, parameter] : parameters)
            add_parameter(key.first, key.second, *parameter, type);
        if (!form_.empty() || !request_.parts.empty())
            set_form(form_, type.starts_with("multipart/") || !request_.parts.empty());
    }

    void add_parameter(const std::string& place, const std::string& name, const Document& parameter,
                       const std::string& consumed_type) {
        if (member(parameter, "required") != true && place != "path" && place != "body") return;
        const Document value = examples_.example_in(parameter);
        if (place == "path") {
            const auto usual =
                is_secret_field(name) ? std::nullopt : std::optional(simple_text(value));
            boost::algorithm::replace_all(path_, '{' + name + '}',
                                          journey_.placeholder_for(name, usual));
        } else if (place == "query") {
            add_to_query(name, parameter, value);
        } else if (place == "header") {
            // OpenAPI 3 says that parameters of these names are to be ignored.
            const std::string lower = in_lower_case(name);
            if (root_.contains("swagger") || (lower != "accept" && lower != "content-type"))
                set_header(name, simple_text(value));
        } else if (place == "cookie") {
            request_.headers.push_back({"Cookie", name + '=' + journey_.placeholder_for(name)});
        } else if (place == "body") {
            set_body(consumed_type.empty() ? "application/json" : consumed_type, value);
        } else if (text_member(parameter, "type") == "file") {
            add_upload(name);
        } else {
            form_[name] = value;
        }
    }

    // Swagger 2.0 has `collectionFormat` where OpenAPI 3 has `style` and `explode`.
    void add_to_query(const std::string& name, const Document& parameter, const Document& value) {
        const bool is_swagger = root_.contains("swagger");
        const std::string style = text_member(parameter, is_swagger ? "collectionFormat" : "style");
        const std::string_view separator = style == "ssv" || style == "spaceDelimited"    ? " "
                                           : style == "pipes" || style == "pipeDelimited" ? "|"
                                           : style == "tsv"                               ? "\t"
                                                                                          : ",";
        const Document& explodes = member(parameter, "explode");
        if (style == "deepObject" && value.is_object()) {
            for (const auto& part : value.items())
                add_exploded(query_, fmt::format("{}[{}]", name, part.key()), part.value());
        } else if (is_swagger ? style == "multi"
                              : explodes == true || (explodes != false && separator == ",")) {
            add_exploded(query_, name, value);
        } else {
            query_.push_back({name, simple_text(value, separator)});
        }
    }

    // A document may give one header both as a parameter and as a security scheme.
    void set_header(const std::string& name, const std::string& value) {
        std::erase_if(request_.headers, [lower = in_lower_case(name)](const NamedText& header) {
            return in_lower_case(header.name) == lower;
        });
        request_.headers.push_back({name, value});
    }

    // The first of the alternatives is taken, with all its schemes.
    void add_credentials(const Document& alternatives) {
        if (alternatives.empty()) return;
        const Document& schemes = root_.contains("swagger")
                                      ? member(root_, "securityDefinitions")
                                      : member(member(root_, "components"), "securitySchemes");
        for (const auto& needed : alternatives.front().items()) {
            const Document& scheme = examples_.resolve(member(schemes, needed.key()));
            const std::string type = text_member(scheme, "type");
            const std::string kind =
                type == "http" ? in_lower_case(text_member(scheme, "scheme")) : type;
            const std::string name = text_member(scheme, "name");
            const std::string place = text_member(scheme, "in");
            if (kind == "basic") {
                request_.user_and_password = {journey_.placeholder_for("user"),
                                              journey_.placeholder_for("password")};
            } else if (kind == "bearer" || kind == "oauth2" || kind == "openIdConnect") {
                set_header("Authorization", "Bearer " + journey_.placeholder_for("token"));
            } else if (kind == "apiKey" && place == "cookie") {
                request_.headers.push_back({"Cookie", name + '=' + journey_.placeholder_for(name)});
            } else if (kind == "apiKey" && place == "query") {
                query_.push_back({name, journey_.placeholder_for(name)});
            } else if (kind == "apiKey") {
                set_header(name, journey_.placeholder_for(name));
            } else {
                const std::string note =
                    "the script does not meet the security scheme " + needed.key();
                if (std::ranges::count(journey_.notes, note) == 0) journey_.notes.push_back(note);
            }
        }
    }

    void add_request_body(const Document& body) {
        const Document& content = member(body, "content");
        if (!content.is_object() || content.empty()) return;
        std::string type = content.begin().key();
        for (const auto& choice : content.items()) {
            if (choice.key().find("json") != std::string::npos &&
                type.find("json") == std::string::npos)
                type = choice.key();
        }
        const Document& schema = examples_.resolve(member(content.at(type), "schema"));
        Document value = examples_.example_in(content.at(type));
        if (type.starts_with("multipart/") && value.is_object()) {
            for (const auto& property : member(schema, "properties").items()) {
                if (!is_file(examples_.resolve(property.value()))) continue;
                value.erase(property.key());
                add_upload(property.key());
            }
            set_form(value, true);
        } else if (type.starts_with("application/x-www-form-urlencoded") && value.is_object()) {
            set_form(value, false);
        } else if (is_file(schema) || type == "application/octet-stream") {
            request_.headers.push_back({"Content-Type", type});
            request_.body_file = "upload.bin";
        } else {
            set_body(type == "*/*" ? "application/json" : type, value);
        }
    }

    static bool is_file(const Document& schema) {
        return text_member(schema, "format") == "binary" || schema.contains("contentMediaType") ||
               text_member(member(schema, "items"), "format") == "binary";
    }

    void add_upload(const std::string& name) {
        request_.parts.push_back({.name = name, .filename = "upload.bin", .file = "upload.bin"});
    }

    void set_form(const Document& object, bool is_multipart) {
        NamedTexts fields;
        for (const auto& field : object.items()) {
            if (field.value().is_object()) fields.push_back({field.key(), field.value().dump()});
            if (!field.value().is_object()) add_exploded(fields, field.key(), field.value());
        }
        if (!is_multipart)
            return set_body("application/x-www-form-urlencoded", encode_form(fields));
        for (const auto& [name, value] : fields) request_.parts.push_back({name, value});
    }

    void set_body(const std::string& type, const Document& value) {
        const bool is_json = type.find("json") != std::string::npos;
        if (!is_json && value.is_structured()) {
            journey_.notes.push_back(fmt::format(
                "write the body of {} yourself: no example of {} was given", request_.step, type));
        }
        set_header("Content-Type", type);
        request_.body = is_json ? value.dump() : value.is_structured() ? "" : as_plain_text(value);
    }

    const Document& root_;
    SchemaExamples examples_;
    Journey journey_;
    // The operation that is being read.
    JourneyRequest request_;
    std::string path_;
    NamedTexts query_;
    Document form_;
};

}  // namespace

Journey read_openapi(const Document& root) { return OpenApiReader(root).read(); }

}  // namespace joist::load
