joist_library(sched joist_vm spdlog::spdlog)
