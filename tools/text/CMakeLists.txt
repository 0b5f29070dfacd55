joist_tool_library(text fmt::fmt)
target_link_libraries(joist_text PRIVATE Boost::headers)
