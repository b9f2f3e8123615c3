/*
 * A pane is one screen of the browser, made from a place. A place holds nothing that was computed,
 * so the history is a list of them.
 */
#pragma once

#include "cli/browser/screen.h"
#include "cli/browser/study.h"

/* The first ones have tabs. The others are menus, which lie over one of those. */
enum pane_id {
    PANE_TABLE,
    PANE_CALLS,
    PANE_SOURCE,
    PANE_CODE,
    PANE_FLAME,
    PANE_THREADS,
    PANE_TIME,
    PANE_METRICS,
    PANE_GRANULARITIES,
    PANE_HELP,
    PANE_WARNINGS,
    TAB_COUNT = PANE_METRICS,
};

/* What a pane is about, or what its cursor should be on. The names are NULL if there is none. */
struct pane_subject {
    struct pick row;
    struct node function; /* that the row is a part of */
    const char *file;     /* with `line`, a place in the function */
    uint32_t line;
};

struct pane_place {
    enum pane_id pane;
    const struct choices *choices;
    enum granularity by, threads_by;
    enum sort_order sort;
    struct pane_subject subject;
    const char *search;
    const struct pick *within; /* a file or module, to which the table keeps */
    bool inverted, shows_all_callers;

    bool is_placed; /* else the pane chooses the following */
    size_t cursor, top, zoom;
    int shift;
};

/* What all the panes of one browser share. */
struct workshop {
    const struct request *request;
    struct loaded *loaded;
    struct warnings *warnings; /* of loading */
    struct keepsakes kept;
};

/* A part of the screen, of its whole width. */
struct area {
    int row, rows, columns;
};

struct pane_row {
    uint32_t node; /* of the study's slice, or NO_ID */
    uint32_t item; /* whatever else the pane needs */
    bool is_inert; /* the cursor passes over it */
};

struct pane {
    const struct pane_kind *kind;
    struct pane_place place;
    struct workshop *workshop;
    struct study *study;
    const struct slice *slice;
    struct report_options options; /* always with styles */
    struct report report;
    struct warnings notes; /* shown when it opens */
    struct area area;
    int page; /* how many rows were drawn last */

    ARRAY(struct pane_row) rows;
    struct buffer text;       /* if the rows are written ahead: a line each */
    ARRAY(struct text) lines; /* of `text` */
    void *state;              /* the kind's own; zeroed at first */
};

enum reaction {
    NOT_TAKEN,
    TAKEN,
    GOES_ON, /* to `next`, as a step of the history */
    CHANGES, /* to `next`, which takes the place of this step */
};

/* What a key leads to. `next` starts as a copy of the pane's place. */
struct pane_move {
    struct pane_place next;
    struct error *error;
};

struct pane_kind {
    const char *name;
    const char *hints; /* "key=meaning" pairs with `|` between, the most useful first */
    enum study_part part;
    bool is_of_subject; /* else the subject only places the cursor */
    bool fits_area;     /* it is built again after a resize */
    bool has_no_search;
    size_t state_size;

    /* On another thread. `previous` is the pane that is still shown, or NULL. */
    struct error *(*build)(struct pane *pane, const struct pane *previous);
    void (*draw)(struct pane *pane);
    /* A key that is not taken goes to the browser. */
    enum reaction (*take_key)(struct pane *pane, int key, struct pane_move *move);
    /* The rest may be NULL. A line about what the cursor is on. */
    void (*describe)(const struct pane *pane, struct buffer *out);
    /* The node that the cursor is on, if that is not its row's. It may also say where in it. */
    uint32_t (*selected)(const struct pane *pane, const char **file, uint32_t *line);
    void (*deinit)(struct pane *pane);
};

extern const struct pane_kind table_pane, calls_pane, source_pane, code_pane, flame_pane,
    threads_pane, time_pane, metrics_pane, granularities_pane, help_pane, warnings_pane;

NEVER_NULL struct pane *pane_create(const struct pane_kind *kind, const struct pane_place *place,
                                    struct workshop *workshop, struct study *study,
                                    struct area area);
/* Accepts NULL. */
void pane_destroy(struct pane *pane);

/* NO_ID if the cursor is on none. */
uint32_t pane_selected(const struct pane *pane);
struct pane_subject pane_subject_of(const struct pane *pane, uint32_t node);
/* Makes what the cursor is on, if anything, the subject of `next`. */
void pane_pass_selection(const struct pane *pane, struct pane_place *next);
/* The node of the place's subject, or NO_ID. */
uint32_t pane_subject(const struct pane *pane);
/* The same, if it has a cost. */
MUST_USE struct error *pane_require_subject(const struct pane *pane, uint32_t *node);
/* Sets `*is_found`, by node, to what the place's search selects; to NULL if there is none. */
MUST_USE struct error *pane_search(const struct pane *pane, bool **is_found);
/* A node's short name, module and file. */
void pane_describe_node(const struct pane *pane, uint32_t node, struct buffer *out);
/* Sends `next` to another pane, or to another subject in this one. */
enum reaction go_to(struct pane_place *next, enum pane_id pane);
