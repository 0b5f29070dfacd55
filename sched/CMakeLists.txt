joist_library(sched joist_vm spdlog::spdlog)
joist_optimise_together(scheduler.cpp scheduler_host.cpp timing_wheel.cpp process_table.cpp)
