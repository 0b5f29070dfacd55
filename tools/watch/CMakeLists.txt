joist_tool_library(watch joist_runtime)
target_link_libraries(joist_watch PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(joist_watch PRIVATE ZLIB_CONST)
joist_optimise_lightly(joist_watch)
