/* Cuts JSON into tokens with yajl, a block at a time and ahead of their reader. */
#pragma once

#include "base/buffer.h"
#include "base/relay.h"
#include "formats/format.h"

/* How much of a file is looked at to recognize it. */
enum { JSON_RECOGNIZED_SIZE = 8 << 20 };

enum json_kind { JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_OBJECT, JSON_ARRAY };

struct json_token {
    size_t start; /* in `texts`, of its key and then its own text */
    uint32_t key_length, length;
    uint16_t depth;          /* 0 for the outermost value */
    uint8_t kind;            /* enum json_kind */
    bool is_end;             /* of an object or array */
    uint32_t whole_plus_one; /* 0 unless it is a small whole number */
};

struct token_batch {
    ARRAY(struct json_token) tokens;
    struct buffer texts;
    bool is_last;
};

/* Only once the last batch has been taken may the rest be read. */
struct json_lexer {
    struct error *fault; /* met after the last token */
    bool is_cut;         /* the fault is that the text ended */
    struct lines lines;  /* at the line where `text` starts */
    struct text text;    /* the head of the input, and then each block of its stream */
    size_t column;       /* where that starts in its line */
    size_t parsed;

    struct stream *stream;
    struct buffer block;
    struct yajl_handle_t *parser;
    struct token_batch batch; /* being filled */

    uint32_t key_length; /* at the end of the batch's texts, waiting for its value */
    uint16_t depth;
    size_t block_size;
    struct token_batch slots[RELAY_SLOTS];
    struct relay relay;
};

/* Begins at the current line, and goes on with `stream`, which may be NULL. */
NEVER_NULL struct json_lexer *json_lexer_create(struct lines lines, const char *end,
                                                struct stream *stream, size_t jobs);
void json_lexer_destroy(struct json_lexer *lexer);
/* It lasts until the next is taken. */
struct token_batch json_lexer_take(struct json_lexer *lexer);
/* The lines up to where the parser has come. */
struct lines json_lines_parsed(const struct json_lexer *lexer);
