#include "model/units.h"
#include "base/buffer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#define KIB 1024.0

/* Ascending within each kind. */
static const struct {
    struct unit_name name;
    const char *spellings[3];
    bool automatic;
} units[] = {
    {{"ns", UNIT_NANOSECONDS, 1}, {"nanosecond"}, true},
    {{"µs", UNIT_NANOSECONDS, 1e3}, {"microsecond", "us"}, true},
    {{"ms", UNIT_NANOSECONDS, 1e6}, {"millisecond"}, true},
    {{"s", UNIT_NANOSECONDS, 1e9}, {"second", "sec"}, true},
    {{"min", UNIT_NANOSECONDS, 60e9}, {"minute"}, false},
    {{"h", UNIT_NANOSECONDS, 3600e9}, {"hour", "hr"}, false},
    {{"B", UNIT_BYTES, 1}, {"byte"}, true},
    {{"KiB", UNIT_BYTES, KIB}, {"kilobyte", "kb", "k"}, true},
    {{"MiB", UNIT_BYTES, (KIB * KIB)}, {"megabyte", "mb", "m"}, true},
    {{"GiB", UNIT_BYTES, (KIB * KIB * KIB)}, {"gigabyte", "gb", "g"}, true},
    {{"TiB", UNIT_BYTES, (KIB * KIB * KIB * KIB)}, {"terabyte", "tb"}, true},
};

static bool is_spelled(struct text name, const char *spelling)
{
    size_t length = spelling ? strlen(spelling) : 0;
    bool is_plural = length > 1 && name.length == length + 1 && name.data[length] == 's';
    return length && (name.length == length || is_plural) &&
           strncasecmp(name.data, spelling, length) == 0;
}

const struct unit_name *unit_named(struct text name)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        bool matches = is_spelled(name, units[i].name.symbol);
        for (size_t k = 0; k < COUNT_OF(units[i].spellings); k++)
            matches |= is_spelled(name, units[i].spellings[k]);
        if (matches)
            return &units[i].name;
    }
    return NULL;
}

const char *unit_exported_name(enum unit unit)
{
    static const char *const names[] = {
        [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "seconds", [UNIT_BYTES] = "bytes"};
    return names[unit];
}

double unit_exported_value(enum unit unit, double value)
{
    return unit == UNIT_NANOSECONDS ? value / 1e9 : value;
}

static struct quantity format_count(double value)
{
    struct quantity result;
    if (fabs(value) >= 1e20 || (fabs(value) < 100 && fabs(value - round(value)) > 0.005)) {
        snprintf(result.text, sizeof result.text, "%.3g", value);
        return result;
    }
    char digits[24];
    int length = fabs(value) < 1e15 /* whole numbers are printed several times faster */
                     ? snprintf(digits, sizeof digits, "%lld", llrint(fabs(value)))
                     : snprintf(digits, sizeof digits, "%.0f", fabs(value));
    char *next = result.text;
    if (value <= -0.5)
        *next++ = '-';
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    *next = '\0';
    return result;
}

static const struct unit_name *fitting_unit(double value, enum unit unit)
{
    const struct unit_name *best = NULL;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (units[i].automatic && units[i].name.unit == unit &&
            (!best || fabs(value) >= 0.9995 * units[i].name.size))
            best = &units[i].name;
    return best;
}

struct quantity quantity_format(double value, enum unit unit, const struct unit_name *fixed)
{
    if (unit == UNIT_COUNT || value == 0)
        return format_count(value);
    bool is_fixed = fixed && fixed->unit == unit;
    const struct unit_name *shown = is_fixed ? fixed : fitting_unit(value, unit);
    double number = value / shown->size;
    int decimals = is_fixed ? 2 : (fabs(number) < 99.95) + (fabs(number) < 9.995);
    struct quantity result;
    if (fabs(number) >= 1e20)
        snprintf(result.text, sizeof result.text, "%.3g %s", number, shown->symbol);
    else
        snprintf(result.text, sizeof result.text, "%.*f %s", shown->size == 1 ? 0 : decimals,
                 number, shown->symbol);
    return result;
}

struct quantity percent_format(double part, double whole)
{
    struct quantity result = {"-"};
    double percent = whole == 0 ? 0 : 100 * part / whole;
    bool fits_decimal = percent > -99.95 && percent < 999.95; /* in six columns */
    if (whole == 0)
        return result;
    AUTO(buffer_deinit) struct buffer text = {0};
    buffer_fixed(&text, percent, 0, fits_decimal);
    buffer_putc(&text, '%');
    strncpy(result.text, buffer_string(&text), sizeof result.text - 1);
    return result;
}

char *label_format(const struct label *label)
{
    if (label->text)
        return string_copy(label->text);
    const struct unit_name *unit = unit_named(text_of(label->unit ? label->unit : label->key));
    if (unit)
        return string_copy(
            quantity_format((double)label->number * unit->size, unit->unit, NULL).text);
    return string_format("%" PRId64 "%s%s", label->number, label->unit ? " " : "",
                         label->unit ? label->unit : "");
}
