joist_library(vm fmt::fmt PkgConfig::GMP PkgConfig::LIBMD PkgConfig::PCRE2 ZLIB::ZLIB Threads::Threads)
joist_optimise_together(heap/*.cpp proc/*.cpp signals/*.cpp interp/general/*.cpp
    interp/ops/whole_bytes.cpp interp/calls.cpp interp/exits.cpp interp/interpreter.cpp
    interp/machine.cpp interp/native_calls.cpp interp/process_collector.cpp interp/safe_points.cpp
    interp/sampler.cpp interp/signal_intake.cpp interp/slice.cpp
    natives/processes/signals.cpp term/map.cpp
    term/trie.cpp term/bits.cpp term/bit_matching.cpp term/bit_stream.cpp)
joist_compile_alone(term/*.cpp ets/*.cpp interp/fusion/*.cpp interp/ops/*.cpp interp/select/*.cpp)
if(JOIST_FUZZ)
    file(GLOB fuzzed term/external_*.cpp packet/*.cpp interp/general/*.cpp
         interp/ops/whole_bytes.cpp)
    set_property(SOURCE ${fuzzed} APPEND PROPERTY COMPILE_OPTIONS ${fuzzer_guidance})
endif()
target_compile_definitions(joist_vm PRIVATE ZLIB_CONST)
# Natives judge a result by its value, and a square root then needs no call.
target_compile_options(joist_vm PRIVATE -fno-math-errno)

# See interp/ops/handler.hpp. Each handler keeps its own jump to the next, which predicts better, and
# nothing may stand between its last statement and that jump.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT JOIST_SANITIZE)
    set(is_optimised $<CONFIG:Release,RelWithDebInfo>)
    target_compile_definitions(joist_vm PUBLIC $<${is_optimised}:JOIST_SIBLING_CALLS>)
    target_compile_options(joist_vm PRIVATE $<${is_optimised}:-fno-crossjumping -fno-tree-tail-merge
                           -fno-tree-slp-vectorize -fno-tree-loop-distribute-patterns>)
endif()

file(GLOB_RECURSE atom_users CONFIGURE_DEPENDS ../vm/*pp ../loader/*pp ../asm/*pp ../sched/*pp
     ../ports/*pp ../tools/*pp)
set(atom_names ${CMAKE_CURRENT_BINARY_DIR}/known_atom_names.inc)
set(list_atoms ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${atom_names}
               -P ${CMAKE_CURRENT_SOURCE_DIR}/term/known_atoms.cmake)
execute_process(COMMAND ${list_atoms})  # for lint, which builds nothing
add_custom_command(OUTPUT ${atom_names} COMMAND ${list_atoms} DEPENDS ${atom_users} VERBATIM)
set_source_files_properties(term/known_atoms.cpp PROPERTIES OBJECT_DEPENDS ${atom_names}
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

set_source_files_properties(natives/system/system_info.cpp PROPERTIES COMPILE_DEFINITIONS
    "JOIST_VERSION=\"${PROJECT_VERSION}\";JOIST_ARCHITECTURE=\"${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu\"")

# For `tools/dev tune`: see interp/ops/operation_counts.hpp.
option(JOIST_COUNT_OPERATIONS "Count operations in place of fusing them" OFF)
if(JOIST_COUNT_OPERATIONS)
    file(GLOB_RECURSE interpreter CONFIGURE_DEPENDS interp/*.cpp)
    set_property(SOURCE ${interpreter} APPEND PROPERTY COMPILE_DEFINITIONS JOIST_COUNT_OPERATIONS)
endif()
