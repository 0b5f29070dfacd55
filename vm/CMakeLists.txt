joist_library(vm fmt::fmt PkgConfig::GMP PkgConfig::LIBMD ZLIB::ZLIB Threads::Threads)
