/* The few distributions and estimators that comparisons and trends need. */
#pragma once

#include "base/memory.h"

/* The value that a standard normal variable exceeds with probability `tail`, at most 0.5. */
double normal_critical(double tail);
/* The same for Student's t with `freedom` degrees of freedom, at least 1. */
double student_critical(double tail, size_t freedom);

double mean_of(const double *values, size_t count);
/* The sum of squared distances from the mean. */
double scatter_of(const double *values, size_t count);

/* The least-squares line through values at 0, 1, 2 and so on. */
struct line_fit {
    double slope;
    double slope_error; /* its standard error, from the residuals; 0 for two values */
};

struct line_fit fit_line(const double *values, size_t count);
/* The slope is the sum of each value times this. */
double slope_weight(size_t position, size_t count);
