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

foreach(folder failures interpreter language memory processes scheduler)
    joist_script_test(programs_${folder} programs/programs_test.py test/programs/${folder})
endforeach()
joist_script_test(samples programs/programs_test.py samples)
joist_script_test(programs_in_docs programs/programs_test.py README.md docs/tutorial.md docs/assembly.md
                  docs/ports.md)
joist_script_test(command_line system/command_line_test.py)
joist_script_test(manual_page system/manual_page_test.py)
joist_script_test(survival system/survival_test.py)
joist_script_test(memory system/memory_test.py)
joist_script_test(watching system/watching_test.py)
joist_script_test(blocking system/blocking_test.py)
joist_script_test(stopping system/stopping_test.py)
joist_script_test(ports system/ports_test.py)
joist_script_test(delivery system/delivery_test.py)
joist_script_test(tls system/tls_test.py)
joist_script_test(simulation system/simulation_test.py)
foreach(part honesty http scripts sessions verdicts)
    joist_script_test(load_${part} system/load/${part}_test.py)
endforeach()
set(releases path)
if(NOT JOIST_SANITIZE)
    list(APPEND releases 29)
endif()
foreach(release IN LISTS releases)
    joist_script_test(erlang_${release} erlang/erlang_test.py ${release})
    set_tests_properties(erlang_${release} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT JOIST_SANITIZE)
    joist_script_test(handlers_jump source/handlers_jump_test.py)
    joist_script_test(install system/install_test.py)
    joist_script_test(manual system/manual_test.py)
endif()

# Without libFuzzer it is only there to be linted.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE joist_tools)
if(JOIST_FUZZ)
    set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL OFF)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
    joist_script_test(fuzzing fuzz/run_fuzzer.py $<TARGET_FILE:fuzzer>)
endif()

add_test(NAME layers_test
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/source/layers_test.cmake)
