#include "tools/reference/reference_pages.hpp"

#include "test/support/catch.hpp"
#include "tools/text/files.hpp"

namespace joist {
namespace {

TEST_CASE("the generated pages are current") {
    INFO("run: joist reference NAME > docs/NAME.md");
    CHECK((read_file(JOIST_SOURCE_DIR "/docs/instructions.md") == instruction_reference()));
    CHECK((read_file(JOIST_SOURCE_DIR "/docs/natives.md") == native_reference()));
}

}  // namespace
}  // namespace joist
