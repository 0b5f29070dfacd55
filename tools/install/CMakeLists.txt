# What is installed beside the program and the plug-in header, and the Debian package of it all.
set(manual_page ${CMAKE_CURRENT_BINARY_DIR}/joist.1)
configure_file(joist.1.in ${manual_page} @ONLY)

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
