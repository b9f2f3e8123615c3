#include "run/request.h"

static const size_t list_offsets[] = {
    offsetof(struct request, inputs),
    offsetof(struct request, versus),
    offsetof(struct request, load.bases),
    offsetof(struct request, load.symbols.sysroots),
    offsetof(struct request, load.symbols.debug_directories),
    offsetof(struct request, load.symbols.library_prefixes),
    offsetof(struct request, view.label_focus),
    offsetof(struct request, view.label_ignore),
    offsetof(struct request, report.source_maps),
};

static string_array *list_at(struct request *request, size_t index)
{
    return (void *)((char *)request + list_offsets[index]);
}

void request_init(struct request *request)
{
    *request = (struct request){.report.rows = DEFAULT_ROWS};
}

void request_deinit(struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(list_offsets); i++)
        free(list_at(request, i)->items);
    free(request->settings);
    *request = (struct request){0};
}

struct error *request_open_output(const struct request *request, struct output *output)
{
    TRY(output_open(output, request->output));
    output->progress = request->load.progress;
    output->paging = request->paging;
    return NULL;
}

void request_copy(struct request *copy, const struct request *request)
{
    *copy = *request;
    copy->settings = NULL;
    for (size_t i = 0; i < COUNT_OF(list_offsets); i++) {
        string_array *list = list_at(copy, i);
        string_array borrowed = *list;
        *list = (string_array){0};
        array_each (string, &borrowed)
            array_push(list, *string);
    }
}
