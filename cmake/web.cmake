# Embeds web/ in the program. src/reports/web_files.h declares the result.
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS web/*.js web/*.css web/*.html)
set(web_source ${CMAKE_CURRENT_BINARY_DIR}/web_files.c)
add_custom_command(
  OUTPUT ${web_source}
  COMMAND ${CMAKE_COMMAND} -DWEB=${CMAKE_CURRENT_SOURCE_DIR}/web -DOUTPUT=${web_source}
          -P ${CMAKE_CURRENT_LIST_DIR}/embed_web.cmake
  DEPENDS ${web_files} ${CMAKE_CURRENT_LIST_DIR}/embed_web.cmake
  COMMENT "Embedding web/"
  VERBATIM)
target_sources(hotarc_core PRIVATE ${web_source})
