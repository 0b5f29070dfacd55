joist_library(asm joist_loader)
target_compile_options(joist_asm PRIVATE ${fuzzer_guidance})
