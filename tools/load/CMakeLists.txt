joist_tool_library(load joist_runtime joist_watch)
joist_embed_modules(joist_load load_module_sources.inc)
target_precompile_headers(joist_load PRIVATE ${common_headers} <filesystem>)
target_link_libraries(joist_load PRIVATE nlohmann_json::nlohmann_json Boost::headers
                      PkgConfig::URIPARSER ${CSV_LIBRARY})
# Only load tests use these, and each shared library would add to the start-up of every program.
foreach(name brotlidec brotlicommon nghttp2 zstd)
    find_library(${name}_LIBRARY NAMES lib${name}.a ${name} REQUIRED)
    target_link_libraries(joist_load PRIVATE ${${name}_LIBRARY})
endforeach()
