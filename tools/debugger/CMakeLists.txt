# It is optimised in full, since a stop point is a handler, and g++ makes one jump to the next only
# then: see vm/interp/ops/handler.hpp.
joist_tool_library(debugger joist_runtime)
# libedit is opened when a terminal needs it, so only its header is used here.
find_path(HISTEDIT_INCLUDE_DIR histedit.h REQUIRED)
target_include_directories(joist_debugger SYSTEM PRIVATE ${HISTEDIT_INCLUDE_DIR})
