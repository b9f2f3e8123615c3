# What `cmake --install` and `cpack` lay down.
include(GNUInstallDirs)
install(TARGETS hotarc)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES packaging/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The program writes its own manual page and completions, so they cannot fall behind it.
function(install_generated form directory name)
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    return()
  endif()
  add_custom_command(OUTPUT ${name} COMMAND hotarc --generate ${form} > ${name} DEPENDS hotarc)
  add_custom_target(reference_${form} ALL DEPENDS ${name})
  install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION ${directory} RENAME ${ARGN})
endfunction()
install_generated(man ${CMAKE_INSTALL_MANDIR}/man1 hotarc.1 hotarc.1)
install_generated(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions hotarc.bash hotarc)
set(HOTARC_ZSH_DIR zsh/site-functions CACHE STRING "Where zsh completions go, under the data folder")
install_generated(zsh ${CMAKE_INSTALL_DATADIR}/${HOTARC_ZSH_DIR} hotarc.zsh _hotarc)
install_generated(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d hotarc.fish hotarc.fish)

# The old tools' names stay out of PATH until a user asks for them.
set(compat ${CMAKE_INSTALL_LIBEXECDIR}/hotarc/compat)
file(RELATIVE_PATH program /${compat} /${CMAKE_INSTALL_BINDIR}/hotarc)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(tool gprof sprof prof solaris-gprof pprof jeprof)
  file(CREATE_LINK ${program} ${PROJECT_BINARY_DIR}/links/${tool} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION ${compat})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The hotarc contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profile analyzer for native programs")
set(CPACK_PACKAGE_DESCRIPTION "Reads gmon.out, gperftools, jemalloc, perf, pprof and other profiles, and
shows what is hot, what leaks and what became slower.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libgoogle-perftools4, libjemalloc2, libcapstone4, libcurl4, libdebuginfod1, libedit2, graphviz")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "linux-perf, xdg-utils")
include(CPack)
