joist_tool_library(executable joist_text fmt::fmt ${CMAKE_DL_LIBS})
add_dependencies(joist_executable joist_launcher)
get_target_property(launcher_folder joist_launcher RUNTIME_OUTPUT_DIRECTORY)
joist_embed_file(joist_executable launcher_program ${launcher_folder}/joist_launcher)
