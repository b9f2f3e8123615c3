#include "base/line_feed.h"

#include "base/budget.h"

enum { BLOCK_SIZE = 256 << 10 };

static size_t whole_lines(struct text text, char separator)
{
    const char *last = text.length ? memrchr(text.data, separator, text.length) : NULL;
    return last ? (size_t)(last - text.data) + 1 : 0;
}

struct text line_feed_open(struct line_feed *feed, struct text head, struct stream *stream)
{
    feed->stream = stream;
    /* A head of one unfinished line may end inside a CR LF. */
    bool has_only_returns = head.length && !whole_lines(head, '\n') &&
                            whole_lines((struct text){head.data, head.length - 1}, '\r');
    feed->separator = has_only_returns ? '\r' : '\n';
    size_t whole = whole_lines(head, feed->separator);
    feed->unfinished = text_after(head, whole);
    return (struct text){head.data, whole};
}

void line_feed_deinit(struct line_feed *feed)
{
    line_feed_forget(feed, NULL);
    while (feed->spare) {
        struct line_block *block = feed->spare;
        feed->spare = block->next;
        buffer_deinit(&block->text);
        free(block);
    }
}

static void fill(struct line_feed *feed, struct line_block *block)
{
    struct buffer *text = &block->text;
    text->size = block->whole_size = 0;
    buffer_add(text, feed->unfinished.data, feed->unfinished.length);
    while (!block->whole_size) {
        size_t start = text->size;
        size_t got = budget_is_spent() ? 0 : stream_read(feed->stream, text, BLOCK_SIZE);
        if (!got) {
            block->whole_size = text->size;
            break;
        }
        size_t whole = whole_lines((struct text){text->data + start, got}, feed->separator);
        block->whole_size = whole ? start + whole : 0;
    }
    feed->unfinished =
        text_after((struct text){buffer_string(text), text->size}, block->whole_size);
}

struct line_block *line_feed_next(struct line_feed *feed, struct line_block *block)
{
    if (block == feed->last && (!block || block->whole_size)) {
        struct line_block *added = feed->spare ? feed->spare : allocate_zeroed(1, sizeof *added);
        feed->spare = added->next;
        added->next = NULL;
        fill(feed, added);
        *(block ? &block->next : &feed->first) = feed->last = added;
    }
    struct line_block *next = block ? block->next : feed->first;
    return next && next->whole_size ? next : NULL;
}

void line_feed_forget(struct line_feed *feed, const struct line_block *block)
{
    while (feed->first != block) {
        struct line_block *old = feed->first;
        feed->first = old->next;
        old->next = feed->spare;
        feed->spare = old;
    }
}
