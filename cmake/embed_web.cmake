# cmake -DWEB=folder -DOUTPUT=file.c -P embed_web.cmake
#
# A page opened from file:// cannot import modules, so they are joined into one, without their
# import statements and `export` keywords. Top-level names must therefore be unique, and while it loads
# a module may use only the constants and classes of those before it.

function(embed name)
  set(joined "")
  foreach(path IN LISTS ARGN)
    file(READ ${WEB}/${path} text)
    string(APPEND joined "\n${text}")
  endforeach()
  string(REGEX REPLACE "\nimport [^;]*;" "" joined "${joined}")
  string(REPLACE "\nexport " "\n" joined "${joined}")
  string(HEX "${joined}" bytes)
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  file(APPEND ${OUTPUT} "const unsigned char ${name}[] = {\n${bytes}0};\n")
endfunction()

file(GLOB modules RELATIVE ${WEB} ${WEB}/report/*.js)
file(GLOB styles RELATIVE ${WEB} ${WEB}/report/*.css)
list(REMOVE_ITEM modules report/main.js)

file(WRITE ${OUTPUT} "#include \"reports/web_files.h\"\n")
embed(web_flame_script automaton.js names.js flame.js)
embed(web_flame_style flame.css)
embed(web_drawing_script pan_and_zoom.js drawing.js)
embed(web_report_script automaton.js names.js pan_and_zoom.js ${modules} report/main.js)
embed(web_report_style ${styles})
embed(web_report_body report/body.html)
