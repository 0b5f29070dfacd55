# It replaces `operator new` in the whole program, so it is apart from the runtime: a program that
# embeds Joist chooses whether to link it.
add_library(joist_allocation OBJECT allocation.cpp)
