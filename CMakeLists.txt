cmake_minimum_required(VERSION 3.25)
project(joist VERSION 0.1.0 LANGUAGES CXX)

option(JOIST_TESTS "Build the tests" OFF)
option(JOIST_ASSERTIONS "Check assertions in a Release build, as a Debug build always does" ${JOIST_TESTS})
option(JOIST_WERROR "Treat warnings as errors" OFF)
option(JOIST_FUZZ "Build the fuzzer, with clang and the address sanitiser" OFF)
set(JOIST_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE -O2)
if(NOT JOIST_ASSERTIONS)
    string(APPEND CMAKE_CXX_FLAGS_RELEASE " -DNDEBUG")
endif()
# A failed check then names its file from the root, and not by its place on the machine that built it.
add_compile_options($<$<CONFIG:Release>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>)

# Heap words are read as terms, limbs, bytes and doubles, so type-based alias analysis is off.
add_compile_options(-Wall -Wextra -Wshadow -fno-strict-aliasing)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # It warns of what std::stable_sort does within the library of g++ 12.
    add_compile_options(-Wno-deprecated-declarations)
endif()
if(JOIST_WERROR)
    add_compile_options(-Werror)
endif()
if(JOIST_SANITIZE)
    add_compile_options(-O1 -g1 -fsanitize=${JOIST_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_compile_definitions(JOIST_SANITIZED)
    if(JOIST_SANITIZE MATCHES address)
        add_compile_definitions(JOIST_ADDRESS_SANITIZER)
        # This check opens a pipe, and so cries wolf in the tests that use up every descriptor.
        add_compile_options(-fno-sanitize=vptr)
    endif()
    add_link_options(-fsanitize=${JOIST_SANITIZE})
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmp)
pkg_check_modules(LIBMD REQUIRED IMPORTED_TARGET libmd)
pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(URIPARSER REQUIRED IMPORTED_TARGET liburiparser)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${UTFCPP_INCLUDE_DIR})

# Reading these takes longer than compiling most sources does. Lint goes without.
set(common_headers <algorithm> <array> <atomic> <chrono> <functional> <map> <memory> <mutex>
    <optional> <set> <shared_mutex> <span> <string> <thread> <unordered_map> <vector> <utf8.h>)

# Most of a source's time goes on templates that its neighbours use too, so this compiles the
# sources of each folder as one unit. A name private to a file must then be unique in its folder.
function(joist_compile_by_folder target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

# Makes the library joist_NAME from every source under the current folder.
function(joist_library name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    add_library(joist_${name} STATIC ${sources})
    target_link_libraries(joist_${name} PUBLIC ${ARGN})
    target_precompile_headers(joist_${name} PRIVATE ${common_headers})
    joist_compile_by_folder(joist_${name})
endfunction()

# The compiler limits how much a unit may grow by inlining, so an optimised build compiles these hot
# sources one by one.
function(joist_compile_alone)
    if(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
        file(GLOB sources ${ARGN})
        set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
endfunction()

# For code that takes long to compile and little time to run.
function(joist_optimise_lightly target)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# The path of a message goes through many small functions in many files. These sources are optimised
# together as `joist` is linked. They keep their machine code too where other programs link them.
function(joist_optimise_together)
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT JOIST_SANITIZE)
        file(GLOB sources ${ARGN})
        set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -flto)
        if(JOIST_TESTS OR NOT joist_IS_TOP_LEVEL)
            set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -ffat-lto-objects)
        endif()
    endif()
endfunction()

# Lets libFuzzer see which ways the code compiled with it goes.
if(JOIST_FUZZ)
    set(fuzzer_guidance -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
endif()

add_subdirectory(vm)
add_subdirectory(loader)
add_subdirectory(asm)
add_subdirectory(sched)
add_subdirectory(ports)
add_subdirectory(tools)
if(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(tools/install)
endif()

if(JOIST_TESTS)
    enable_testing()
    add_subdirectory(test)
endif()
