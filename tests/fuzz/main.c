/*
 * With libFuzzer, HOTARC_FUZZ_TARGET chooses the target. Without it, this is a plain program:
 * `fuzz TARGET FILE...` replays inputs, and `fuzz` alone lists the targets.
 */
#include <stdio.h>

#include "base/files.h"
#include "targets.h"

#ifdef HOTARC_LIBFUZZER

__attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *target = getenv("HOTARC_FUZZ_TARGET");
    if (!target || !fuzz_run(target, (struct bytes){data, size}))
        abort();
    return 0;
}

#else

static bool replay(const char *target, const char *path)
{
    AUTO(buffer_deinit) struct buffer contents = {0};
    struct error *error = read_regular_file(path, UINT32_MAX, &contents);
    error_destroy(error);
    /* An exact copy, so that a sanitizer sees any read past the end. */
    AUTO_FREE uint8_t *exact = allocate(contents.size, 1);
    memcpy(exact, buffer_string(&contents), contents.size);
    return !error && fuzz_run(target, (struct bytes){exact, contents.size});
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 1 && fuzz_target_at(i); i++)
        puts(fuzz_target_at(i));
    for (int i = 2; i < argc; i++) {
        if (!replay(argv[1], argv[i])) {
            fprintf(stderr, "cannot replay %s with the target %s\n", argv[i], argv[1]);
            return 1;
        }
    }
    return 0;
}

#endif
