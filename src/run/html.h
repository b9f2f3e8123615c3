/* Makes the HTML report: of one profile, of a comparison, or of a series of dumps. */
#pragma once

#include "load/load.h"
#include "reports/page/page.h"
#include "run/request.h"

/* Of `options`, only the title and `no_source` count. The request's settings are not used. */
MUST_USE struct error *html_of_profile(const struct request *request, struct loaded *loaded,
                                       struct page_parts options, struct warnings *warnings);
/* The request's inputs against those after --vs, as means per run. */
MUST_USE struct error *html_of_comparison(const struct request *request, struct page_parts options,
                                          struct warnings *warnings);
/* The last of the request's inputs against the first, with a chart of them all. */
MUST_USE struct error *html_of_series(const struct request *request, struct page_parts options,
                                      struct warnings *warnings);
