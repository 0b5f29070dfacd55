# CLI11 is slow to compile, so only this folder includes it, and a program's sources are one unit.
function(joist_program name)
    joist_compile_by_folder(${name})
    joist_optimise_lightly(${name})
    target_link_libraries(${name} PRIVATE joist_allocation ${ARGN} joist_executable CLI11::CLI11)
    target_compile_definitions(${name} PRIVATE JOIST_VERSION="${PROJECT_VERSION}")
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
        target_link_options(${name} PRIVATE -flto=auto)
    endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(joist ${sources})
joist_program(joist joist_tools)
add_dependencies(joist joist_protobuf)
install(TARGETS joist)

# The same with only `joist run`, for `tools/dev run`. It is not installed.
file(GLOB sources command_line.cpp launched_program.cpp main.cpp options.cpp run_*.cpp only_run/*.cpp)
add_executable(joist-run EXCLUDE_FROM_ALL ${sources})
joist_program(joist-run joist_watch)
