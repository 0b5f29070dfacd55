joist_library(sched joist_vm spdlog::spdlog)
joist_optimise_together(scheduler.cpp loop/task_runner.cpp loop/idle_control.cpp loop/io_poller.cpp
                        services/*.cpp state/delivery.cpp timers/timing_wheel.cpp
                        processes/process_table.cpp)
