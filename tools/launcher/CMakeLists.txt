# It has to run where there is no library but C's, and is carried inside `joist`, so it is small.
add_executable(joist_launcher launcher.cpp)
target_compile_options(joist_launcher PRIVATE -fno-sanitize=all)
target_link_options(joist_launcher PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections -s)
set_target_properties(joist_launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
