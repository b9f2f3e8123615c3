cmake_minimum_required(VERSION 3.19)
project(hotarc VERSION 0.2.0 LANGUAGES C)

option(HOTARC_TESTS "Build the unit tests" OFF)
option(HOTARC_WERROR "Treat warnings as errors" OFF)
option(HOTARC_LIBFUZZER "Build the fuzz targets with libFuzzer; needs clang" OFF)
option(HOTARC_PORTABLE "Link every library but the C library statically" OFF)
set(HOTARC_WITHOUT "" CACHE STRING "Optional libraries to leave out, such as capstone;libcurl")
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

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/(main|preload/[a-z_]*)\\.c$")
include(cmake/libraries.cmake)
add_library(hotarc_core OBJECT ${sources})
target_include_directories(hotarc_core PUBLIC src)
target_include_directories(hotarc_core SYSTEM PUBLIC ${library_headers})
target_link_libraries(hotarc_core PUBLIC ${libraries} Threads::Threads m ${CMAKE_DL_LIBS})

add_executable(hotarc src/main.c)
target_link_libraries(hotarc PRIVATE hotarc_core)

include(cmake/web.cmake)
include(cmake/preload.cmake)
include(cmake/install.cmake)
include(cmake/fuzz.cmake)
if(HOTARC_TESTS)
  include(cmake/tests.cmake)
endif()
