joist_library(ports joist_sched PkgConfig::LIBUV)
