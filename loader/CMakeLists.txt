joist_library(loader joist_vm ZLIB::ZLIB)
