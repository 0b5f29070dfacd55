joist_tool_library(text fmt::fmt)
