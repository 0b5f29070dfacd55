joist_library(vm fmt::fmt PkgConfig::GMP PkgConfig::LIBMD ZLIB::ZLIB Threads::Threads)

# See interp/handler.hpp. Each handler keeps its own jump to the next, which predicts better, and
# nothing may stand between its last statement and that jump.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT JOIST_SANITIZE)
    target_compile_definitions(joist_vm PUBLIC
        $<$<CONFIG:Release,RelWithDebInfo>:JOIST_SIBLING_CALLS>)
    target_compile_options(joist_vm PRIVATE -fno-crossjumping -fno-tree-tail-merge
                           -fno-tree-slp-vectorize -fno-tree-loop-distribute-patterns)
endif()
