/* What the readers of JSON formats share. Jansson does the parsing. */
#pragma once

#include <jansson.h>

#include "formats/format.h"

/* Whether the input is a JSON object, perhaps after a few stray lines, in which `text` occurs. */
bool json_mentions(const struct input *input, const char *text);
/* All numbers are read as reals. Stray lines around the object get a warning. */
MUST_USE struct error *json_parse(const struct input *input, json_t **root);

/* False unless it is a whole number from 0 to `limit` - 1. */
bool json_index(const json_t *value, uint64_t limit, uint64_t *index);
/* A member that is a line or column number; 0 if it is missing or out of range. */
uint32_t json_position(const json_t *object, const char *key, int first);
/* A member that is a string, interned; else NULL. */
const char *json_name(struct profile *profile, const json_t *object, const char *key);
