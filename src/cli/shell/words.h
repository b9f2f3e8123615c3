/*
 * The syntax of a shell line. Words are separated by blanks, except within quotes. A backslash is
 * an ordinary character, because most words are regular expressions. For the same reason a `|`
 * within a word is a pipe only after the command's name or a number.
 */
#pragma once

#include "base/containers/array.h"
#include "base/error.h"

/* A zeroed one is empty. It owns its strings. */
struct shell_line {
    string_array words;
    char *command; /* the line as typed, trimmed and without its `>FILE` or `| READER` */
    char *output;  /* FILE, or NULL */
    char *reader;  /* READER, a command for /bin/sh; or NULL */
};

/* Needs shell_line_deinit() even after an error. A line that starts with # has no words. */
MUST_USE struct error *shell_line_parse(const char *typed, struct shell_line *line);
void shell_line_deinit(struct shell_line *line);
