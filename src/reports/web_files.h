/* The text of the files in web/, which cmake/web.cmake turns into C at build time. */
#pragma once

extern const unsigned char web_flame_script[], web_flame_style[];
extern const unsigned char web_report_script[], web_report_style[], web_report_body[];
extern const unsigned char web_drawing_script[];
