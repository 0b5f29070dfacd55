joist_library(loader joist_vm ZLIB::ZLIB)
joist_guide_fuzzer(*.cpp)
