# Little time is spent in this layer, and with a sanitiser it compiles in half the time so.
if(JOIST_SANITIZE)
    add_compile_options(-O0)
endif()

# Makes the library joist_NAME from every source under the current folder. Unlike joist_library(),
# it precompiles no headers, which would not pay for a library that is one unit.
function(joist_tool_library name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    add_library(joist_${name} STATIC ${sources})
    target_link_libraries(joist_${name} PUBLIC ${ARGN})
    joist_compile_by_folder(joist_${name})
endfunction()

# Writes OUTPUT, for the target to include, with a BuiltinModule for each .jasm file in this folder.
function(joist_embed_modules target output)
    file(GLOB files CONFIGURE_DEPENDS *.jasm)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    set(entries "")
    foreach(file IN LISTS files)
        cmake_path(GET file STEM module)
        file(READ ${file} source)
        string(APPEND entries "{\"${module}\", R\"jasm(${source})jasm\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT ${output} CONTENT "@entries@" @ONLY)
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# Adds to the target the function `std::string_view joist::FUNCTION()`, which gives the bytes of a
# file that the build makes. The assembler reads the file, which is far quicker than compiling it.
function(joist_embed_file target function file)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>

asm(".pushsection .rodata\n"
    "joist_@function@_start: .incbin \"@file@\"\n"
    "joist_@function@_end: .popsection");
extern "C" __attribute__((visibility("hidden"))) const char joist_@function@_start[],
    joist_@function@_end[];

namespace joist {
std::string_view @function@() { return {joist_@function@_start, joist_@function@_end}; }
}
]])
    target_sources(${target} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} COMPILE_OPTIONS -fno-lto)
endfunction()

find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

# Each may use only those before it.
add_subdirectory(allocation)
add_subdirectory(text)
add_subdirectory(builtin_modules)
add_subdirectory(standard_library)
add_subdirectory(runtime)
add_subdirectory(launcher)
add_subdirectory(executable)
add_subdirectory(watch)
add_subdirectory(debugger)
add_subdirectory(protobuf)
add_subdirectory(load)
add_subdirectory(reference)
add_subdirectory(language_server)

# All of the above, for the command line and the tests.
add_library(joist_tools INTERFACE)
target_link_libraries(joist_tools INTERFACE joist_reference joist_load joist_watch joist_runtime)
target_link_libraries(joist_tools INTERFACE joist_debugger joist_language_server)

add_subdirectory(cli)
