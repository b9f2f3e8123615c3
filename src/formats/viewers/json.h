/*
 * Walks through JSON as a stream, for the readers of every JSON format. Tokens come a block at a
 * time, so memory follows what a reader keeps, not the size of the file.
 *
 * The stream stands on one value. A scalar is looked at; an object or array is entered with
 * json_each_member() or json_each_item(), which do nothing on any other value. What the body of
 * such a loop does not enter is passed over. After a fault all loops end, and json_finish() has it.
 */
#pragma once

#include "formats/viewers/json_tokens.h"

struct json {
    struct json_token value;
    struct error *error;
    bool is_cut; /* the error is that the text ended */

    struct json_lexer *lexer;
    struct token_batch batch;
    size_t next;
};

/* Stands on the outermost value, which may follow a few stray lines. */
void json_open(struct json *json, const struct input *input);
void json_deinit(struct json *json);
/* Ends the walk with this error, unless there is one already. NULL does nothing. */
void json_fail(struct json *json, struct error *error);
/* Returns the walk's error. Stray lines around the JSON get a warning. */
MUST_USE struct error *json_finish(struct json *json, const struct input *input);
/* After a fault: whether all that is left is closing brackets, as after a comma too many. */
bool json_only_closes(const struct json *json);

/*
 * For recognition: whether the first megabytes have a value at this path of keys, such as
 * "meta.version". An empty key stands for the first item of an array: "nodes..id".
 */
bool json_has(const struct input *input, const char *path);

/* The depth of the value's contents, or 0 if it is not of this kind. */
static inline unsigned json_enter(const struct json *json, enum json_kind kind)
{
    return json->value.kind == kind && !json->value.is_end ? json->value.depth + 1U : 0;
}

/* Moves to the next value at this depth; false at the end of what holds them. */
bool json_next(struct json *json, unsigned depth);

#define JSON_JOIN(a, b) a##b
#define JSON_DEPTH(line) JSON_JOIN(depth_, line)
#define JSON_EACH(json, kind)                                    \
    for (unsigned JSON_DEPTH(__LINE__) = json_enter(json, kind); \
         json_next(json, JSON_DEPTH(__LINE__));)
#define json_each_member(json) JSON_EACH(json, JSON_OBJECT)
#define json_each_item(json) JSON_EACH(json, JSON_ARRAY)

/* These are about the current value. Text lasts until the stream moves. */

static inline bool json_is(const struct json *json, enum json_kind kind)
{
    return json->value.kind == kind;
}

static inline struct text json_member_name(const struct json *json)
{
    return (struct text){json->batch.texts.data + json->value.start, json->value.key_length};
}

static inline bool json_at(const struct json *json, const char *key)
{
    return text_is(json_member_name(json), key);
}

/* A string, or a number as it is written; else empty. */
static inline struct text json_text(const struct json *json)
{
    return (struct text){text_end(json_member_name(json)), json->value.length};
}

/* A number, or a string that starts with one; else NaN. */
double json_real(const struct json *json);
/* A whole number that can be an id; else NO_ID. */
uint32_t json_id(const struct json *json);
/* Such an id as profile_add_thread() takes it. */
static inline int64_t known_id(uint32_t id)
{
    return id == NO_ID ? -1 : (int64_t)id;
}
/* A line or column that is counted from `first`, as counted from 1; 0 if it is none. */
uint32_t json_position(const struct json *json, uint32_t first);
/* Its text, interned; NULL if that is empty. */
const char *json_name(const struct json *json, struct profile *profile);

/* These append the items of an array. */
void json_reals(struct json *json, double_array *reals);
void json_ids(struct json *json, id_array *ids);
