/* A run's phases, for people and for scripts. */
#pragma once

#include "analysis/time/phases.h"
#include "reports/records.h"

/* A line that starts `indent` columns in, with a letter where each phase begins. */
void write_phase_marks(struct buffer *out, const struct report *report, const phase_array *phases,
                       const struct time_grid *grid, size_t indent);
void write_phase_table(struct buffer *out, const struct report *report, const phase_array *phases,
                       const struct time_grid *grid);
void write_phase_records(struct records *records, const phase_array *phases);
