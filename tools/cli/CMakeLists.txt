# CLI11 is slow to compile, so only this folder includes it, and its sources are one unit.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(joist ${sources})
joist_compile_by_folder(joist)
# A compiler that saw both `operator new` and its callers would warn of each `free` that it inlined.
set_source_files_properties(allocation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(joist PRIVATE joist_tools CLI11::CLI11)
target_compile_definitions(joist PRIVATE JOIST_VERSION="${PROJECT_VERSION}")
set_target_properties(joist PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_link_options(joist PRIVATE -flto=auto)
endif()
install(TARGETS joist)
