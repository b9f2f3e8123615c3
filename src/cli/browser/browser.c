#include "cli/browser/browser.h"

#include <unistd.h>

#include "base/escape.h"
#include "cli/browser/chrome.h"
#include "cli/browser/prompt.h"
#include "cli/browser/supply.h"

struct browser {
    struct workshop workshop;
    struct supply supply;
    struct pane *pane, *menu;
    ARRAY(struct pane_place) history;
    struct prompt prompt;
    struct pane_place before_search; /* while one is typed, which shows its results at once */
    struct buffer message;           /* until the next key */
    ARRAY(int) typed_ahead;
    bool shows_busy, was_interrupted, is_finished;
};

static void draw(struct browser *self, bool is_busy)
{
    struct status_lines status = {self->message.size ? buffer_string(&self->message) : NULL,
                                  self->prompt.kind ? self->prompt.kind->label : NULL,
                                  buffer_string(&self->prompt.typed), is_busy};
    draw_screen(self->pane, self->menu, status);
    self->shows_busy = is_busy;
}

/* Esc and q cancel, unless they are meant for what earlier keys will bring. */
static bool while_waiting(void *context)
{
    enum { PAUSE_MILLISECONDS = 1 };
    struct browser *self = context;
    if (!self->shows_busy)
        draw(self, true);
    int key = screen_key(PAUSE_MILLISECONDS);
    self->shows_busy &= key != PRESS_RESIZE;
    if (key == PRESS_HANG_UP || (key == PRESS_INTERRUPT && self->was_interrupted)) {
        screen_close(); /* some work, such as a download, cannot be cancelled */
        _exit(EXIT_FAILURE);
    }
    if (key == PRESS_INTERRUPT) {
        self->typed_ahead.count = 0;
        return self->was_interrupted = true;
    }
    bool is_next = !self->typed_ahead.count && !self->prompt.kind;
    if (key != PRESS_NONE && !(is_next && key == PRESS_ESCAPE))
        array_push(&self->typed_ahead, key);
    return is_next && (key == PRESS_ESCAPE || key == 'q');
}

static void say(struct browser *self, const char *message)
{
    buffer_puts(&self->message, self->message.size ? "\n" : "");
    escape_plain(&self->message, message);
}

/* Shows and destroys it. True if there was none. */
static bool settle(struct browser *self, struct error *error)
{
    if (error)
        say(self, error->kind == ERROR_CANCELLED ? "Cancelled." : error->message);
    error_destroy(error);
    return !error;
}

static void close_menu(struct browser *self)
{
    pane_destroy(self->menu);
    self->menu = NULL;
}

/* On an error, the screen stays as it is. */
static struct error *show(struct browser *self, struct pane_place place)
{
    struct pane *made = NULL;
    struct error *error =
        supply_pane(&self->supply, &place, self->pane, pane_area(place.choices), &made);
    self->was_interrupted = false;
    TRY(error);
    made->place.is_placed = true;
    close_menu(self);
    if (place.pane >= TAB_COUNT) {
        self->menu = made;
        return NULL;
    }
    pane_destroy(self->pane);
    self->pane = made;
    return NULL;
}

static bool is_failure(const struct error *error)
{
    return error && error->kind == ERROR_FAILED;
}

/* Tries another pane after one has failed. `reason` is for success; NULL repeats the error. */
static struct error *fall_back(struct browser *self, struct pane_place place, enum pane_id pane,
                               struct error *error, const char *reason)
{
    go_to(&place, pane);
    struct error *also = show(self, place);
    if (!also || strcmp(also->message, error->message) != 0)
        say(self, also || !reason ? error->message : reason);
    error_destroy(error);
    return also;
}

static void go_on(struct browser *self, struct pane_place next, bool may_skip_source)
{
    struct pane_place here = self->pane->place;
    bool has_new_choices = next.choices != here.choices;
    next.is_placed &= !has_new_choices;
    struct error *error = show(self, next);
    if (is_failure(error) && next.pane == PANE_SOURCE && may_skip_source)
        error = fall_back(self, next, PANE_CODE, error,
                          "It has no source lines; here are its instructions.");
    else if (is_failure(error) && has_new_choices && pane_kind_of(next.pane)->is_of_subject)
        error = fall_back(self, next, PANE_TABLE, error, NULL);
    if (!settle(self, error))
        return;
    array_push(&self->history, here);
    if ((next.pane != here.pane || has_new_choices) && self->pane->notes.list.count)
        say(self, self->pane->notes.list.items[0].message);
}

static void go_back(struct browser *self)
{
    if (self->history.count && settle(self, show(self, array_last(&self->history))))
        self->history.count--;
}

/* This place, with the cursor on the same thing once the numbers have changed. */
static struct pane_place place_to_recount(const struct browser *self)
{
    struct pane_place next = self->pane->place;
    if (next.pane == PANE_TABLE && !next.cursor)
        next.subject = (struct pane_subject){0}; /* on whatever is the hottest then */
    else if (next.pane != PANE_CALLS)
        pane_pass_selection(self->pane, &next);
    return next;
}

static void filter_by_selection(struct browser *self, int key)
{
    const struct pane *pane = self->pane;
    uint32_t node = pane_selected(pane);
    if (node == NO_ID || is_by_thread(pane->study->key.by)) {
        say(self, "Put the cursor on a function, line, file or module first.");
        return;
    }
    struct keepsakes *kept = &self->workshop.kept;
    struct pane_place next = place_to_recount(self);
    struct choices *choices = choices_copy(kept, next.choices);
    struct view_options *view = &choices->view;
    if (key == 'f') {
        view->focus = NULL;
        view->picked_focus = pick_row(kept, pane->slice, node, NULL);
        if (next.pane == PANE_TABLE) { /* a search would keep the function's callees from view */
            pane_pass_selection(pane, &next);
            next.search = NULL;
        }
    } else {
        const struct pick **picks = key == 'h' ? &view->picked_hide : &view->picked_ignore;
        *picks = pick_row(kept, pane->slice, node, *picks);
    }
    next.choices = choices;
    go_on(self, next, false);
}

static void clear_filters(struct browser *self)
{
    struct pane_place next = place_to_recount(self);
    struct choices *choices = choices_copy(&self->workshop.kept, next.choices);
    choices_clear_filters(choices);
    next.choices = choices;
    next.search = NULL;
    next.within = NULL;
    go_on(self, next, false);
}

static void say_whole_name(struct browser *self)
{
    uint32_t id = pane_selected(self->pane);
    if (id == NO_ID)
        return;
    const struct node *node = &self->pane->slice->nodes->items[id];
    say(self, node->name);
    if (node->file && node->file != node->name)
        say(self, node->file);
}

static void open_pane(struct browser *self, enum pane_id pane)
{
    struct pane_place next = self->pane->place;
    pane_pass_selection(self->pane, &next);
    if (pane == next.pane && pane != PANE_CALLS)
        return;
    go_to(&next, pane);
    if (pane < TAB_COUNT)
        go_on(self, next, false);
    else
        settle(self, show(self, next));
}

/* NO_ID if the key opens none. */
static uint32_t pane_of_key(int key)
{
    static const char letters[] = {
        [PANE_CALLS] = 'c',   [PANE_SOURCE] = 's',        [PANE_CODE] = 'a', [PANE_THREADS] = 't',
        [PANE_METRICS] = 'm', [PANE_GRANULARITIES] = 'b', [PANE_HELP] = '?', [PANE_WARNINGS] = 'w'};
    for (uint32_t id = 0; id < COUNT_OF(letters); id++)
        if ((letters[id] && key == letters[id]) || (id < TAB_COUNT && key == (int)('1' + id)))
            return id;
    return NO_ID;
}

/* False if the pane in front has no use for the key. */
static bool offer_key(struct browser *self, int key)
{
    struct pane *front = self->menu ? self->menu : self->pane;
    struct pane_move move = {self->menu ? place_to_recount(self) : self->pane->place};
    enum reaction reaction = front->kind->take_key(front, key, &move);
    if (!settle(self, move.error))
        return true;
    if (reaction == GOES_ON) {
        close_menu(self);
        go_on(self, move.next, front == self->pane);
    } else if (reaction == CHANGES) {
        settle(self, show(self, move.next));
    }
    return reaction != NOT_TAKEN;
}

static bool is_back(int key)
{
    return key == PRESS_ESCAPE || key == PRESS_BACKSPACE || key == PRESS_LEFT;
}

static void take_key(struct browser *self, int key)
{
    if (offer_key(self, key) || (key == PRESS_RIGHT && offer_key(self, PRESS_ENTER)))
        return;
    if (self->menu) {
        bool only_closes = is_back(key) || key == 'q' || pane_of_key(key) == self->menu->place.pane;
        close_menu(self);
        if (only_closes || offer_key(self, key))
            return;
    }
    if (is_back(key))
        go_back(self);
    else if (key == 'q' || key == 'Q' || key == PRESS_INTERRUPT)
        self->is_finished = true;
    else if (key == 'f' || key == 'h' || key == 'x')
        filter_by_selection(self, key);
    else if (key == 'e')
        say_whole_name(self);
    else if (key == 'u')
        clear_filters(self);
    else if (pane_of_key(key) != NO_ID)
        open_pane(self, pane_of_key(key));
    else if ((key != '/' || !self->pane->kind->has_no_search) &&
             prompt_open(&self->prompt, key, &self->pane->place))
        self->before_search = self->pane->place;
}

static struct error *show_search(struct browser *self)
{
    struct pane_place next = self->before_search;
    prompt_apply(&self->prompt, &self->workshop.kept, &next);
    if (next.search && next.pane != PANE_FLAME) {
        next.is_placed = false;
        if (next.pane == PANE_TABLE || next.pane == PANE_THREADS) {
            next.subject = (struct pane_subject){0};
            next.cursor = next.top = 0;
        }
    }
    return show(self, next);
}

static void accept_prompt(struct browser *self)
{
    if (!is_search(&self->prompt)) {
        struct pane_place next = place_to_recount(self);
        prompt_apply(&self->prompt, &self->workshop.kept, &next);
        size_t steps = self->history.count;
        go_on(self, next, false);
        if (self->history.count == steps) /* it stays, to be corrected */
            return;
    } else if (self->message.size || !self->prompt.typed.size) {
        self->message.size = 0;
        if (!settle(self, show_search(self)))
            return;
    }
    if (is_search(&self->prompt) && self->pane->place.search != self->before_search.search)
        array_push(&self->history, self->before_search);
    prompt_close(&self->prompt);
}

static void take_typed_key(struct browser *self, int key)
{
    bool searches = is_search(&self->prompt);
    if (key != PRESS_ENTER || !searches) /* else it says that the search is wrong */
        self->message.size = 0;
    if (key == PRESS_ENTER) {
        accept_prompt(self);
    } else if (key == PRESS_ESCAPE || key == PRESS_INTERRUPT ||
               (key == PRESS_BACKSPACE && !self->prompt.typed.size && searches)) {
        prompt_close(&self->prompt);
        if (searches)
            settle(self, show(self, self->before_search));
    } else if (prompt_edit(&self->prompt, key)) {
        if (searches)
            settle(self, show_search(self));
    } else if (key >= PRESS_UP && searches) {
        offer_key(self, key);
    }
}

/* The keys of vi and of Emacs. */
static int plain_key(int key)
{
    static const int aliases[][2] = {
        {'j', PRESS_DOWN},
        {'k', PRESS_UP},
        {'g', PRESS_HOME},
        {'G', PRESS_END},
        {CONTROL('N'), PRESS_DOWN},
        {CONTROL('P'), PRESS_UP},
        {CONTROL('F'), PRESS_PAGE_DOWN},
        {CONTROL('B'), PRESS_PAGE_UP},
    };
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (key == aliases[i][0])
            return aliases[i][1];
    return key;
}

static void follow_resize(struct browser *self)
{
    bool has_menu = self->menu != NULL;
    struct pane_place menu = has_menu ? self->menu->place : self->pane->place;
    if (self->pane->kind->fits_area)
        settle(self, show(self, self->pane->place));
    if (has_menu)
        settle(self, show(self, menu));
}

static int next_key(struct browser *self)
{
    if (!self->typed_ahead.count) {
        draw(self, false);
        return screen_key(-1);
    }
    int *keys = self->typed_ahead.items, key = keys[0];
    memmove(keys, keys + 1, --self->typed_ahead.count * sizeof *keys);
    draw(self, false); /* which also settles what the key will act on */
    return key;
}

static void read_keys(struct browser *self)
{
    while (!self->is_finished) {
        int key = next_key(self);
        if (key == PRESS_HANG_UP) {
            self->is_finished = true;
        } else if (key == PRESS_RESIZE) {
            follow_resize(self);
        } else if (key != PRESS_NONE && self->prompt.kind) {
            take_typed_key(self, key);
        } else if (key != PRESS_NONE) {
            self->message.size = 0;
            take_key(self, plain_key(key));
        }
    }
}

static struct pane_place first_place(struct browser *self, const struct request *request)
{
    enum granularity by = request->view.granularity;
    struct choices choices = {request->view, request->metric, request->time};
    return (struct pane_place){is_by_thread(by) ? PANE_THREADS : PANE_TABLE,
                               choices_copy(&self->workshop.kept, &choices),
                               is_by_thread(by) ? BY_FUNCTION : by,
                               is_by_thread(by) ? by : BY_THREAD, request->report.sort};
}

static void say_first_warning(struct browser *self)
{
    array_each (warning, &self->workshop.warnings->list)
        if (warning->code && !self->message.size)
            say(self, warning->message);
}

struct error *browse(const struct request *request, struct loaded *loaded,
                     struct warnings *warnings)
{
    TRY(screen_open(request->report.color));
    struct browser self = {{request, loaded, warnings}, {&self.workshop, while_waiting, &self}};
    struct error *error = show(&self, first_place(&self, request));
    if (!error) {
        say_first_warning(&self);
        read_keys(&self);
    }
    screen_close();
    close_menu(&self);
    pane_destroy(self.pane);
    supply_deinit(&self.supply);
    prompt_close(&self.prompt);
    buffer_deinit(&self.message);
    keepsakes_deinit(&self.workshop.kept);
    free(self.history.items);
    free(self.typed_ahead.items);
    return error;
}

struct error *browser_check(void)
{
    return screen_check();
}
