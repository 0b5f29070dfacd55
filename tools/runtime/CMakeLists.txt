joist_tool_library(runtime joist_asm joist_ports joist_builtin_modules joist_standard_library
                   joist_text)

# What a program that embeds Joist needs in order to compile the headers.
target_include_directories(joist_runtime INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(joist_runtime SYSTEM INTERFACE ${UTFCPP_INCLUDE_DIR})
target_compile_features(joist_runtime INTERFACE cxx_std_20)
target_compile_options(joist_runtime INTERFACE -fno-strict-aliasing)
