# What is installed beside the program and the plug-in header, and the Debian package of it all.
set(manual_page ${CMAKE_CURRENT_BINARY_DIR}/joist.1)
add_custom_command(OUTPUT ${manual_page}
                   COMMAND ${CMAKE_COMMAND} -DJOIST=$<TARGET_FILE:joist> -DOUTPUT=${manual_page}
                           -DVERSION=${PROJECT_VERSION} -DDOCS=${CMAKE_INSTALL_DOCDIR}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/manual_page.cmake
                   DEPENDS joist manual_page.cmake VERBATIM)
# A sanitised program is not for installing, and may not start where the kernel randomises much.
if(JOIST_SANITIZE)
    return()
endif()
add_custom_target(manual_page ALL DEPENDS ${manual_page})

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${manual_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.sh DESTINATION ${data}/bash-completion/completions RENAME joist)
install(DIRECTORY vim/ DESTINATION ${data}/vim/vimfiles)
install(DIRECTORY ../../docs ../../samples TYPE DOC)
install(FILES ../../README.md TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Joist project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Virtual machine for many small processes")
set(CPACK_PACKAGE_DESCRIPTION "Runs its own assembly language and Erlang's .beam files, scripts load tests,
and replays a run from a seed.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION interpreters)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# OpenSSL is loaded on first use, so it is not among the libraries that are found.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libssl3 | libssl3t64")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, erlang-base")
include(CPack)
