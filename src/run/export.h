/* Writes a profile in a form that other tools read. */
#pragma once

#include "export/writer.h"
#include "run/run.h"

enum export_form {
    EXPORT_DEFAULT,
    EXPORT_PPROF,
    EXPORT_FOLDED,
    EXPORT_CALLGRIND,
    EXPORT_SPEEDSCOPE,
    EXPORT_GMON,
    EXPORT_RAW
};

/* The form that a name such as x.folded, callgrind.out.7 or gmon.sum asks for; else pprof's. */
enum export_form export_form_of(const char *path);

struct export_settings {
    enum export_form form;
    bool compress;
};

/* Writes to the request's output, by its settings. For gmon the profile need not be named. */
MUST_USE struct error *export_loaded(const struct request *request, struct loaded *loaded,
                                     struct warnings *warnings);

/* profile.proto with gzip, as other tools expect it. */
MUST_USE struct error *export_proto_gzip(const struct report *report, struct buffer *out);
