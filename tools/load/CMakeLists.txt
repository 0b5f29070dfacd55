joist_tool_library(load joist_runtime joist_watch)
joist_embed_modules(joist_load load_module_sources.inc)
joist_embed_file(joist_load load_page_style ${CMAKE_CURRENT_SOURCE_DIR}/reports/page.css)
joist_embed_file(joist_load load_page_script ${CMAKE_CURRENT_SOURCE_DIR}/reports/page.js)
target_precompile_headers(joist_load PRIVATE ${common_headers} <filesystem>)
target_link_libraries(joist_load PRIVATE nlohmann_json::nlohmann_json Boost::headers
                      PkgConfig::LIBMD PkgConfig::URIPARSER ${CSV_LIBRARY})
target_include_directories(joist_load SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
# Only load tests use these, and each shared library would add to the start-up of every program.
foreach(name brotlidec brotlicommon nghttp2 yaml-cpp zstd)
    find_library(${name}_LIBRARY NAMES lib${name}.a ${name} REQUIRED)
    target_link_libraries(joist_load PRIVATE ${${name}_LIBRARY})
endforeach()

# A copy of gumbo whose failed assertions go to html/tree_search.cpp, and do not abort.
find_library(gumbo_LIBRARY NAMES libgumbo.a gumbo REQUIRED)
set(gumbo_copy ${CMAKE_CURRENT_BINARY_DIR}/libgumbo.a)
if(NOT gumbo_LIBRARY MATCHES "\\.a$")
    message(WARNING "gumbo has no static archive here, so a misnested page may abort a load test")
    set(gumbo_copy ${gumbo_LIBRARY})
elseif(${gumbo_LIBRARY} IS_NEWER_THAN ${gumbo_copy})
    execute_process(COMMAND ${CMAKE_OBJCOPY} --redefine-sym __assert_fail=joist_gumbo_assertion_failed
                    ${gumbo_LIBRARY} ${gumbo_copy} COMMAND_ERROR_IS_FATAL ANY)
endif()
target_link_libraries(joist_load PRIVATE ${gumbo_copy})
