joist_tool_library(reference joist_load)
joist_optimise_lightly(joist_reference)

# The pages that explain the words of the language and list its modules, for language_words.cpp.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/load*.md)
list(PREPEND pages ${PROJECT_SOURCE_DIR}/docs/assembly.md ${PROJECT_SOURCE_DIR}/docs/library.md)
set(joined ${CMAKE_CURRENT_BINARY_DIR}/language_pages.md)
add_custom_command(OUTPUT ${joined} COMMAND ${CMAKE_COMMAND} -E cat ${pages} > ${joined}
                   DEPENDS ${pages} VERBATIM)
joist_embed_file(joist_reference language_pages ${joined})
