find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2 rapidcheck)

# Makes the test program FOLDER_test from the sources under test/FOLDER.
function(joist_unit_tests folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(NOT sources)
        return()
    endif()
    string(REPLACE "/" "_" name ${folder}_test)
    add_executable(${name} ${sources})
    target_link_libraries(${name} PRIVATE test_main ${ARGN})
    target_compile_definitions(${name} PRIVATE JOIST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # The code under test keeps its optimisation; the tests themselves compile faster without.
    target_compile_options(${name} PRIVATE -O0)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 600)
endfunction()
target_compile_options(test_main PRIVATE -O0)

joist_unit_tests(vm joist_vm)
joist_unit_tests(loader joist_loader)

add_test(NAME layers_test
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.cmake)
