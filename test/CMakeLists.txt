# README.md says what each kind of test is.
find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2 rapidcheck)

# Makes the test program FOLDER_test from the sources under unit/FOLDER.
function(joist_unit_tests folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
    if(NOT sources)
        return()
    endif()
    string(REPLACE "/" "_" name ${folder}_test)
    add_executable(${name} ${sources})
    joist_compile_by_folder(${name})
    target_link_libraries(${name} PRIVATE test_main ${ARGN})
    target_compile_definitions(${name} PRIVATE JOIST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # The code under test keeps its optimisation; the tests themselves compile faster without.
    target_compile_options(${name} PRIVATE -O0)
    target_link_options(${name} PRIVATE -fno-lto)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 600)
endfunction()
target_compile_options(test_main PRIVATE -O0)

# Unit tests.
joist_unit_tests(sched joist_tools)
# These start no thread, and so have nothing for ThreadSanitizer to find.
if(NOT JOIST_SANITIZE STREQUAL thread)
    joist_unit_tests(vm joist_vm)
    foreach(folder loader asm tools)
        joist_unit_tests(${folder} joist_tools)
    endforeach()
    target_sources(loader_test PRIVATE support/sketch.cpp)
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Runs a Python script of this folder on the joist program.
function(joist_script_test name script)
    add_test(NAME ${name}
             COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}
                     $<TARGET_FILE:joist> ${ARGN}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900
                         ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR})
    # A sanitiser is many times slower, so the scripts then repeat less.
    if(JOIST_SANITIZE)
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT JOIST_SANITIZE=${JOIST_SANITIZE})
    endif()
endfunction()

if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT JOIST_SANITIZE)
    set(is_optimised ON)
endif()

# Assembly programs.
foreach(folder failures interpreter language memory processes scheduler)
    joist_script_test(programs_${folder} programs/programs_test.py test/programs/${folder})
endforeach()
joist_script_test(samples programs/programs_test.py samples)
joist_script_test(programs_in_docs programs/programs_test.py README.md docs/tutorial.md docs/assembly.md
                  docs/ports.md docs/library.md)

# The whole system.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} system/*_test.py)
if(NOT is_optimised)
    list(REMOVE_ITEM scripts system/image_test.py system/install_test.py system/manual_test.py)
endif()
# These commands start no thread.
if(JOIST_SANITIZE STREQUAL thread)
    list(FILTER scripts EXCLUDE REGEX "/editors/|/import_test")
endif()
foreach(script IN LISTS scripts)
    string(REGEX REPLACE "^system/(.*)_test.py$" "\\1" name ${script})
    string(REPLACE "/" "_" name ${name})
    joist_script_test(${name} ${script})
endforeach()

if(is_optimised)
    set_target_properties(joist-run PROPERTIES EXCLUDE_FROM_ALL OFF)
    add_test(NAME only_run COMMAND joist-run run samples/fib.jasm -- 10
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(only_run PROPERTIES PASS_REGULAR_EXPRESSION "^fib\\(10\\) = 55\n$" TIMEOUT 300)
endif()

# The sample of a C++ program that embeds Joist.
if(NOT JOIST_SANITIZE)
    add_subdirectory(${PROJECT_SOURCE_DIR}/samples/embed embed)
    target_link_options(embed PRIVATE -fno-lto)
    add_test(NAME embed COMMAND embed samples/fib.jasm 10 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(embed PROPERTIES PASS_REGULAR_EXPRESSION "^fib\\(10\\) = 55\n$" TIMEOUT 300)
endif()

# Erlang programs.
set(releases path)
if(NOT JOIST_SANITIZE)
    list(APPEND releases 29)
endif()
foreach(release IN LISTS releases)
    joist_script_test(erlang_${release} erlang/erlang_test.py ${release})
    set_tests_properties(erlang_${release} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
joist_script_test(json erlang/json_test.py)

# Fuzzing. Without libFuzzer, the program is only there to be linted.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE joist_tools)
if(JOIST_FUZZ)
    set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL OFF)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
    joist_script_test(fuzzing fuzz/run_fuzzer.py $<TARGET_FILE:fuzzer>)
endif()

# The source, and what it compiles to.
if(is_optimised)
    joist_script_test(handlers_jump source/handlers_jump_test.py)
endif()
foreach(name layers_test doc_paths_test)
    add_test(NAME ${name}
             COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/source/${name}.py)
endforeach()

# The longest tests start first, so that no core is idle while one of them ends alone. They are named
# here from the shortest to the longest.
set(cost 0)
foreach(name manual programs_processes memory vm_test survival fuzzing erlang_29 erlang_path
        programs_scheduler)
    math(EXPR cost "${cost} + 1")
    if(TEST ${name})
        set_tests_properties(${name} PROPERTIES COST ${cost})
    endif()
endforeach()
