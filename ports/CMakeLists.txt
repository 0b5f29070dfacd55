joist_library(ports joist_sched PkgConfig::LIBUV ${CMAKE_DL_LIBS})
# Only the headers: see system/openssl.hpp.
target_include_directories(joist_ports SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})
install(FILES plugins/joist_plugin.h TYPE INCLUDE)
