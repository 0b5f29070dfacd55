joist_library(asm joist_loader)
