joist_tool_library(debugger joist_runtime)
joist_optimise_lightly(joist_debugger)
# libedit is opened when a terminal needs it, so only its header is used here.
find_path(HISTEDIT_INCLUDE_DIR histedit.h REQUIRED)
target_include_directories(joist_debugger SYSTEM PRIVATE ${HISTEDIT_INCLUDE_DIR})
target_link_libraries(joist_debugger PRIVATE ${CMAKE_DL_LIBS})
