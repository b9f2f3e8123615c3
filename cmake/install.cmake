# What `cmake --install` and `cpack` lay down.
include(GNUInstallDirs)
install(TARGETS hotarc)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE packaging/copyright
        DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN __pycache__ EXCLUDE)

# The program writes its own manual page and completions, so they cannot fall behind it.
function(install_generated form directory installed_name)
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    return()
  endif()
  set(name hotarc.${form})
  add_custom_command(TARGET hotarc POST_BUILD COMMAND hotarc --generate ${form} > ${name}
                     BYPRODUCTS ${name})
  install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION ${directory} RENAME ${installed_name})
endfunction()
install_generated(man ${CMAKE_INSTALL_MANDIR}/man1 hotarc.1)
install_generated(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions hotarc)
set(HOTARC_ZSH_DIR zsh/site-functions CACHE STRING "Where zsh completions go, under the data folder")
install_generated(zsh ${CMAKE_INSTALL_DATADIR}/${HOTARC_ZSH_DIR} _hotarc)
install_generated(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d hotarc.fish)

# The old tools' names stay out of PATH until a user asks for them.
file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/hotarc/compat
     ${CMAKE_INSTALL_FULL_BINDIR}/hotarc)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(tool gprof sprof prof solaris-gprof pprof google-pprof jeprof)
  file(CREATE_LINK ${program} ${PROJECT_BINARY_DIR}/links/${tool} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/hotarc/compat)

# Debian requires an address. The project has none, so the default is in a reserved domain.
set(HOTARC_MAINTAINER "" CACHE STRING "The package's maintainer, as NAME <ADDRESS>")
set(CPACK_PACKAGE_CONTACT "The hotarc contributors <nobody@hotarc.invalid>")
if(HOTARC_MAINTAINER)
  set(CPACK_PACKAGE_CONTACT ${HOTARC_MAINTAINER})
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debian.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler and profile analyzer for native programs")
set(CPACK_PACKAGE_DESCRIPTION "Records CPU time, waiting time and memory without root, reads gmon.out,
gperftools, jemalloc, perf, pprof and other profiles, and shows what is hot,
what leaks and what became slower.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded or run only by the feature that needs it. Capstone must match its headers.
string(REGEX MATCH "^[0-9]+" capstone_major "${capstone_VERSION}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcapstone${capstone_major}, \
libcurl4t64 | libcurl4, libdebuginfod1t64 | libdebuginfod1, libedit2, libncursesw6, less, graphviz")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "linux-perf, valgrind, xdg-utils, gv, evince, kcachegrind")
include(CPack)
