joist_library(loader joist_vm ZLIB::ZLIB)
target_compile_options(joist_loader PRIVATE ${fuzzer_guidance})
