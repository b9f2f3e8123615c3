#include "analysis/diagnosis.h"

void diagnose(const struct profile *profile, const struct bindings *bindings,
              struct warnings *warnings)
{
    (void)bindings;
    if (!profile->samples.rows.count)
        warnings_add(warnings, "no-samples",
                     "the profile holds no samples; let the program run longer");
}
