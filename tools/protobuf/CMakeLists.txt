# Linking libprotobuf would slow the start of every program, so this is a module that a load test
# opens when it first needs it. tools/load/grpc/protobuf_module.cpp says where it is looked for.
pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET protobuf)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(joist_protobuf MODULE ${sources})
joist_compile_by_folder(joist_protobuf)
joist_optimise_lightly(joist_protobuf)
target_link_libraries(joist_protobuf PRIVATE PkgConfig::PROTOBUF)
set_target_properties(joist_protobuf PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS joist_protobuf DESTINATION lib/joist)
