joist_tool_library(watch joist_runtime)
target_link_libraries(joist_watch PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(joist_watch SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
joist_optimise_lightly(joist_watch)
