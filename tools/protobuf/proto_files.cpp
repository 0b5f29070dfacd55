// Reads .proto files with libprotobuf's parser, and words its errors as a compiler's are.
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

#include "tools/protobuf/file_set.hpp"
#include "tools/protobuf/sources.hpp"
#include "tools/text/byte_order_mark.hpp"

namespace joist::protobuf {
namespace {

constexpr std::size_t most_source_bytes = std::size_t{16} << 20;
constexpr int deepest_source = 100;
constexpr int most_errors = 20;

class ProtoReader final : private pb::io::ErrorCollector,
                          private pb::DescriptorPool::ErrorCollector {
public:
    Built read(const SourceFile& root, const ImportReader& read_import) {
        parse(root.path, root);
        for (std::optional<FileSet::Import> wanted;
             errors_.empty() && (wanted = files_.missing());) {
            if (const std::optional<SourceFile> file = read_import(wanted->name)) {
                parse(wanted->name, *file);
                continue;
            }
            AddError(wanted->importer->name(), wanted->name, wanted->importer, IMPORT,
                     "there is no file " + wanted->name +
                         "; name the folder that it is imported from with another `.proto`");
        }
        std::unique_ptr<const Schema> schema = errors_.empty() ? files_.build(*this) : nullptr;
        return {std::move(schema), errors_};
    }

private:
    void parse(const std::string& name, const SourceFile& source) {
        paths_[name] = path_ = source.path;
        if (source.text.size() > most_source_bytes) return AddError(-1, 0, "it is over 16 MiB");
        std::string text(without_byte_order_mark(source.text));
        // The parser ends a comment only at a line feed.
        if (text.find('\n') == text.npos) std::ranges::replace(text, '\r', '\n');
        if (text.find('\0') != text.npos) return AddError(-1, 0, "it is not text in UTF-8");
        check_nesting(text);
        if (!errors_.empty()) return;
        pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
        pb::io::Tokenizer tokens(&input, this);
        pb::compiler::Parser parser;
        parser.RecordErrorsTo(this);
        parser.RecordSourceLocationsTo(&locations_);
        auto file = std::make_unique<pb::FileDescriptorProto>();
        file->set_name(name);
        if (!parser.Parse(&tokens, file.get()) && errors_.empty())
            AddError(-1, 0, "it is not a .proto file");
        if (errors_.empty() && !files_.add(std::move(file))) {
            AddError(-1, 0,
                     "there are more than " + std::to_string(most_files) + " files or " +
                         std::to_string(most_types) + " types");
        }
    }

    // The parser recurses without a limit.
    void check_nesting(std::string_view text) {
        pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
        pb::io::Tokenizer tokens(&input, this);
        for (int depth = 0; errors_.empty() && tokens.Next();) {
            const pb::io::Tokenizer::Token& token = tokens.current();
            if ((token.text == "}" || token.text == ">") && depth > 0) --depth;
            if ((token.text == "{" || token.text == "<") && ++depth > deepest_source)
                AddError(token.line, token.column, "this is nested more than 100 deep");
        }
    }

    // Lines and columns count from 0, and the line is -1 for the file as a whole.
    void AddError(int line, int column, const std::string& message) override {
        if (++error_count_ > most_errors) return;
        errors_ += path_;
        if (line >= 0) errors_ += ':' + std::to_string(line + 1) + ':' + std::to_string(column + 1);
        errors_ += ": error: " + message + '\n';
    }

    void AddError(const std::string& file, const std::string& element, const pb::Message* part,
                  ErrorLocation location, const std::string& message) override {
        int line = -1;
        int column = 0;
        location == IMPORT ? locations_.FindImport(part, element, &line, &column)
                           : locations_.Find(part, location, &line, &column);
        path_ = paths_.try_emplace(file, file).first->second;
        AddError(line, column, message);
    }

    FileSet files_;
    pb::compiler::SourceLocationTable locations_;
    std::map<std::string, std::string> paths_;  // by the names under which they are imported
    std::string path_;                          // of the file that the next error is in
    std::string errors_;
    int error_count_ = 0;
};

}  // namespace

Built parse_with_imports(const SourceFile& file, const ImportReader& read_import) {
    return ProtoReader().read(file, read_import);
}

}  // namespace joist::protobuf
