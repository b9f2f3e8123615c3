# The heap sampler. It runs inside other programs, so it gets no sanitizer, is always optimized,
# and needs nothing but the C library. hotarc also carries a copy: see record/heap/sampler_file.c.
file(GLOB preload_sources CONFIGURE_DEPENDS src/preload/*.c)
add_library(hotarc-heap MODULE ${preload_sources})
target_include_directories(hotarc-heap PRIVATE src)
target_include_directories(hotarc-heap SYSTEM PRIVATE ${libdw_HEADERS})
target_compile_options(hotarc-heap PRIVATE -O2 -g0 -fno-sanitize=all -fomit-frame-pointer -fno-lto
                       -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free -fno-plt
                       -fasynchronous-unwind-tables)
# It is stripped here, so that the installed file stays the same as the copy.
target_link_options(hotarc-heap PRIVATE -fno-sanitize=all -fno-lto -static-libgcc -s
                    LINKER:-z,now LINKER:-z,defs LINKER:--exclude-libs,ALL LINKER:--build-id)
target_link_libraries(hotarc-heap PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

include(GNUInstallDirs)
set(sampler_folder ${CMAKE_INSTALL_LIBDIR}/hotarc)
install(TARGETS hotarc-heap DESTINATION ${sampler_folder})
file(RELATIVE_PATH sampler_from_program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBDIR}/hotarc)
set(sampler_file ${PROJECT_BINARY_DIR}/libhotarc-heap.so)
add_dependencies(hotarc_core hotarc-heap)
set_source_files_properties(src/record/heap/sampler_file.c PROPERTIES
  OBJECT_DEPENDS ${sampler_file}
  COMPILE_DEFINITIONS "SAMPLER_FILE=\"${sampler_file}\";SAMPLER_FOLDER=\"${sampler_from_program}\"")
