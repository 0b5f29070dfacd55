// Follows the references of an OpenAPI document, and makes up values that fit its schemas. For one
// thread.
#pragma once

#include <vector>

#include "tools/load/import/document.hpp"

namespace joist::load {

class SchemaExamples {
public:
    explicit SchemaExamples(const Document& root) : root_(root) {}

    // What a `$ref` leads to, or else the object itself. Throws std::runtime_error if that is
    // nothing, or is in another file.
    const Document& resolve(const Document& object) const;

    // For a parameter or a media type: its own example, or else one for its schema.
    Document example_in(const Document& holder);

private:
    Document example_for(const Document& reference);
    Document made_up_for(const Document& schema);
    Document object_for(const Document& schema);

    const Document& root_;
    std::vector<const Document*> open_schemas_;  // from the outermost to the present one
    std::size_t values_made_ = 0;                // for the present example
};

}  // namespace joist::load
