# In a project of your own, add_subdirectory(PATH_TO_JOIST joist EXCLUDE_FROM_ALL) comes first.
add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE joist_runtime joist_allocation)
