cmake_minimum_required(VERSION 3.19)
project(hotarc VERSION 0.1.0 LANGUAGES C)

option(HOTARC_TESTS "Build the unit tests" OFF)
option(HOTARC_WERROR "Treat warnings as errors" OFF)
option(HOTARC_LIBFUZZER "Build the fuzz targets with libFuzzer; needs clang" OFF)
set(HOTARC_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 HOTARC_VERSION="${PROJECT_VERSION}")
# Hidden symbols cannot take the place of a shared library's own of the same name.
add_compile_options(-fvisibility=hidden)
# The old tools break ties by comparing doubles exactly, so no fused multiply-add.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-missing-field-initializers)
if(HOTARC_WERROR)
  add_compile_options(-Werror)
endif()
if(HOTARC_SANITIZE)
  add_compile_options(-fsanitize=${HOTARC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HOTARC_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET libdw libelf zlib libzstd liblzma libpcre2-8 yajl)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
# These are loaded on first use, so only their headers are needed.
pkg_check_modules(LOADED REQUIRED capstone libcurl libdebuginfod libedit)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/(main|preload/[a-z_]*)\\.c$")
# Without the headers of ncursesw, `browse` only says that they were missing.
pkg_check_modules(CURSES ncursesw>=6)
if(CURSES_FOUND)
  set_source_files_properties(src/cli/commands/browse.c PROPERTIES COMPILE_DEFINITIONS HOTARC_BROWSER)
else()
  list(FILTER sources EXCLUDE REGEX "/src/cli/browser/")
endif()
add_library(hotarc_core OBJECT ${sources})
target_include_directories(hotarc_core PUBLIC src)
target_include_directories(hotarc_core SYSTEM PUBLIC ${LOADED_INCLUDE_DIRS} ${CURSES_INCLUDE_DIRS})
target_link_libraries(hotarc_core PUBLIC PkgConfig::LINKED ${DEFLATE_LIBRARY} ${IBERTY_LIBRARY}
                      Threads::Threads m ${CMAKE_DL_LIBS})

add_executable(hotarc src/main.c)
target_link_libraries(hotarc PRIVATE hotarc_core)

include(cmake/web.cmake)
include(cmake/preload.cmake)
include(cmake/install.cmake)
include(cmake/fuzz.cmake)
if(HOTARC_TESTS)
  include(cmake/tests.cmake)
endif()
