joist_library(asm joist_loader)
joist_guide_fuzzer(*.cpp)
