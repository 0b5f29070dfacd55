joist_tool_library(standard_library joist_loader)
joist_embed_modules(joist_standard_library library_supplement_sources.inc)

# The system's own OTP comes before one that a version manager has put on PATH, since it is the one
# whose licence is installed.
find_program(JOIST_ESCRIPT escript HINTS /usr/bin REQUIRED
             DOC "The escript of the Erlang/OTP whose standard library is built into Joist")
execute_process(COMMAND ${JOIST_ESCRIPT} ${CMAKE_CURRENT_SOURCE_DIR}/pack.escript --list
                OUTPUT_VARIABLE otp_modules COMMAND_ERROR_IS_FATAL ANY)
# An upgrade of OTP may rename its folders, or leave files that are older than the packed library.
# The list names each with its size and time, and is written again only if that has changed.
file(CONFIGURE OUTPUT otp_modules.txt CONTENT "@otp_modules@" @ONLY)

set(packed ${CMAKE_CURRENT_BINARY_DIR}/otp_library.bin)
add_custom_command(OUTPUT ${packed}
                   COMMAND ${JOIST_ESCRIPT} ${CMAKE_CURRENT_SOURCE_DIR}/pack.escript ${packed}
                   DEPENDS pack.escript ${CMAKE_CURRENT_BINARY_DIR}/otp_modules.txt
                   COMMENT "Packing OTP's standard library" VERBATIM)
joist_embed_file(joist_standard_library packed_otp_library ${packed})
