joist_library(vm fmt::fmt PkgConfig::GMP Threads::Threads)
