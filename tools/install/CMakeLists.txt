# What is installed beside the program and the plug-in header, and the Debian package of it all.
set(manual_page ${CMAKE_CURRENT_BINARY_DIR}/joist.1)
configure_file(joist.1.in ${manual_page} @ONLY)

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${manual_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.sh DESTINATION ${data}/bash-completion/completions RENAME joist)
install(DIRECTORY vim/ DESTINATION ${data}/vim/vimfiles)
install(DIRECTORY vscode DESTINATION ${data}/joist)
install(DIRECTORY ../../docs ../../samples TYPE DOC)
install(FILES ../../README.md TYPE DOC)

# The program carries OTP's standard library, so OTP's notices and licence go with it.
set(JOIST_OTP_LICENCES /usr/share/doc/erlang-base/copyright /usr/share/common-licenses/Apache-2.0
    CACHE STRING "The files with the copyright and the licence of the OTP that is built into Joist")
foreach(file IN LISTS JOIST_OTP_LICENCES)
    if(NOT EXISTS ${file})
        message(WARNING "Joist can be built, but not installed, since there is no ${file}. "
                        "Set JOIST_OTP_LICENCES to the licence of your Erlang/OTP.")
    endif()
endforeach()
install(FILES ${JOIST_OTP_LICENCES} DESTINATION ${CMAKE_INSTALL_DOCDIR}/otp)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Joist project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Virtual machine for many small processes")
set(CPACK_PACKAGE_DESCRIPTION "Runs its own assembly language and Erlang's .beam files, scripts load tests,
and replays a run from a seed.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION interpreters)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# OpenSSL and wslay are loaded on first use, so they are not among the libraries that are found.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libssl3 | libssl3t64, libwslay1")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, libedit2")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS erlang-base)
include(CPack)
