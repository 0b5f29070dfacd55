file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(own_sources main.cpp allocation.cpp command_line/command_line.cpp)
list(TRANSFORM own_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(REMOVE_ITEM sources ${own_sources})
add_library(joist_tools STATIC ${sources})
# Only load tests use these, and each shared library would add to the start-up of every program.
foreach(name brotlidec brotlicommon zstd)
    find_library(${name}_LIBRARY NAMES lib${name}.a ${name} REQUIRED)
    target_link_libraries(joist_tools PRIVATE ${${name}_LIBRARY})
endforeach()
target_link_libraries(joist_tools PUBLIC joist_asm joist_ports PRIVATE nlohmann_json::nlohmann_json
                      Boost::headers PkgConfig::URIPARSER ${CSV_LIBRARY})

target_precompile_headers(joist_tools PRIVATE ${common_headers} <filesystem>)
joist_compile_by_folder(joist_tools)

# See stand_ins.hpp.
file(GLOB stand_ins CONFIGURE_DEPENDS kernel/*.jasm)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${stand_ins})
set(entries "")
foreach(stand_in IN LISTS stand_ins)
    cmake_path(GET stand_in STEM module)
    file(READ ${stand_in} source)
    string(APPEND entries "{\"${module}\", R\"jasm(${source})jasm\"},\n")
endforeach()
file(CONFIGURE OUTPUT stand_in_sources.inc CONTENT "@entries@" @ONLY)
target_include_directories(joist_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(joist ${own_sources})
target_link_libraries(joist PRIVATE joist_tools CLI11::CLI11)
target_compile_definitions(joist PRIVATE JOIST_VERSION="${PROJECT_VERSION}")
set_target_properties(joist PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_link_options(joist PRIVATE -flto=auto)
endif()
install(TARGETS joist)

# Little time is spent in this layer, and with a sanitiser it compiles in half the time so.
if(JOIST_SANITIZE)
    target_compile_options(joist_tools PRIVATE -O0)
    target_compile_options(joist PRIVATE -O0)
endif()
