#include "cli/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/escape.h"
#include "sources/output.h"
#include "sources/tool.h"

static bool is_dumb(void)
{
    const char *terminal = getenv("TERM");
    return terminal && strcmp(terminal, "dumb") == 0;
}

static bool wants_color(int fd)
{
    const char *no_color = getenv("NO_COLOR");
    return isatty(fd) && !(no_color && *no_color) && !is_dumb();
}

size_t terminal_width(int fd)
{
    enum { USUAL_WIDTH = 80 };
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col)
        return size.ws_col;
    const char *variable = getenv("COLUMNS");
    struct text columns = text_of(variable ? variable : "");
    uint64_t width;
    return text_take_u64(&columns, &width) && width ? (size_t)MIN(width, UINT16_MAX) : USUAL_WIDTH;
}

void terminal_settle_for(struct request *request, int fd)
{
    request->report.width = isatty(fd) ? terminal_width(fd) : 0;
    request->report.color =
        request->color == COLOR_ALWAYS || (request->color == COLOR_AUTO && wants_color(fd));
}

void terminal_settle(struct request *request)
{
    terminal_settle_for(request, is_standard_output(request->output) ? STDOUT_FILENO : -1);
}

/* NULL for none. */
static const char *pager_command(void)
{
    const char *own = getenv("HOTARC_PAGER");
    const char *chosen = own ? own : getenv("PAGER");
    if (chosen)
        return *chosen && strcmp(chosen, "cat") != 0 ? chosen : NULL;
    AUTO_FREE char *less = tool_find("less");
    return less ? "less" : NULL;
}

void terminal_choose_pager(struct request *request)
{
    struct winsize size;
    bool pages = !request->no_pager && !wants_records(&request->report) && !is_dumb() &&
                 is_terminal_output(request->output) &&
                 ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row;
    request->paging = pages ? (struct paging){pager_command(), size.ws_row} : (struct paging){0};
}

bool is_terminal_output(const char *path)
{
    return is_standard_output(path) && isatty(STDOUT_FILENO);
}

static void cancel(int signal_number)
{
    if (signal_number == SIGINT)
        cancel_requested = true;
}

void interrupt_catch(struct sigaction *before)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = cancel}, before);
    /* A pipe that a command writes to may close without ending the session. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = cancel}, NULL);
}

void interrupt_restore(const struct sigaction *before)
{
    sigaction(SIGINT, before, NULL);
}

static void print_message(const char *program, const char *level, const char *color,
                          const char *message, const char *code)
{
    AUTO(buffer_deinit) struct buffer line = {0};
    bool colored = wants_color(STDERR_FILENO);
    buffer_printf(&line, "%s: %s%s:%s ", program, colored ? color : "", level,
                  colored ? "\033[0m" : "");
    escape_plain(&line, message);
    if (code)
        buffer_printf(&line, " [%s]", code);
    buffer_putc(&line, '\n');
    fputs(buffer_string(&line), stderr);
}

void print_warnings(const char *program, const struct warnings *warnings)
{
    array_each (warning, &warnings->list)
        print_message(program, warning->code ? "warning" : "note",
                      warning->code ? "\033[1;33m" : "\033[1m", warning->message,
                      warning_code_name(warning->code));
}

void print_error(const char *program, struct error *error)
{
    if (error->kind != ERROR_CANCELLED)
        print_message(program, "error", "\033[1;31m", error->message, NULL);
    error_destroy(error);
}

int print_ending(const char *program, struct warnings *warnings, struct error *error,
                 int usage_status, int failure_status)
{
    print_warnings(program, warnings);
    warnings_deinit(warnings);
    *warnings = (struct warnings){0};
    if (!error)
        return 0;
    int status = error->kind == ERROR_USAGE ? usage_status : failure_status;
    print_error(program, error);
    return status;
}
