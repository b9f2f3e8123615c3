#include "analysis/compare/statistics.h"

#include <math.h>

/* From here on t is within a percent of the normal distribution, and this errs on the safe side. */
enum { MOST_FREEDOM = 1000 };

/* The finite series for whole degrees of freedom; 0 stands for the normal distribution. */
static double upper_tail(double t, size_t freedom)
{
    if (!freedom)
        return erfc(t / M_SQRT2) / 2;
    double angle = atan(t / sqrt((double)freedom));
    double cosine = cos(angle);
    bool odd = freedom % 2;
    double term = odd ? cosine : 1;
    double sum = 0;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    double within = odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return (1 - within) / 2;
}

static double solve(double tail, size_t freedom)
{
    double low = 0;
    double high = 1e12;
    for (int step = 0; step < 80; step++) {
        double middle = (low + high) / 2;
        *(upper_tail(middle, freedom) > tail ? &low : &high) = middle;
    }
    return high;
}

double normal_critical(double tail)
{
    return solve(tail, 0);
}

double student_critical(double tail, size_t freedom)
{
    return solve(tail, MIN(freedom, MOST_FREEDOM));
}

/* Counted from the first value, so that equal values give exactly that value. */
double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 1; i < count; i++)
        sum += values[i] - values[0];
    return values[0] + sum / (double)count;
}

double scatter_of(const double *values, size_t count)
{
    double mean = mean_of(values, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum;
}

static double from_middle(size_t position, size_t count)
{
    return (double)position - (double)(count - 1) / 2;
}

static double scatter_of_positions(size_t count)
{
    double n = (double)count;
    return n * (n * n - 1) / 12;
}

double slope_weight(size_t position, size_t count)
{
    return from_middle(position, count) / scatter_of_positions(count);
}

struct line_fit fit_line(const double *values, size_t count)
{
    struct line_fit fit = {0};
    if (count < 2)
        return fit;
    for (size_t i = 0; i < count; i++)
        fit.slope += from_middle(i, count) * (values[i] - values[0]);
    fit.slope /= scatter_of_positions(count);
    if (count == 2)
        return fit;
    double mean = mean_of(values, count);
    double residuals = 0;
    for (size_t i = 0; i < count; i++)
        residuals += pow(values[i] - mean - fit.slope * from_middle(i, count), 2);
    fit.slope_error = sqrt(residuals / (double)(count - 2) / scatter_of_positions(count));
    return fit;
}
