joist_library(sched joist_vm spdlog::spdlog)
joist_optimise_together(scheduler.cpp scheduler_host.cpp timers/timing_wheel.cpp
                        processes/process_table.cpp)
