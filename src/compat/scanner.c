#include "compat/scanner.h"

#include "base/text.h"

int scanner_next(struct scanner *scanner)
{
    static const struct option only_help[] = {{"help", no_argument, NULL, LONG_HELP}, {0}};
    int start = optind;
    const char *last = scanner->words[scanner->count - 1]; /* musl moves it if it lacks its value */
    int letter = getopt_long(scanner->count, scanner->words, scanner->letters,
                             scanner->long_options ? scanner->long_options : only_help, NULL);
    if (letter != '?' && letter != ':')
        return MAX(letter, 0);

    /* In the middle of a word such as -Xb, getopt has not moved on from the word before. */
    const char *word = letter == ':' ? last : scanner->words[optind - 1];
    bool is_long = optind > start && starts_with(word, "--");
    const char short_form[] = {'-', (char)optopt, '\0'};
    scanner->error = error_usage(letter == ':' ? "%s needs a value; try --help"
                                               : "unknown option %s; try --help",
                                 is_long ? word : short_form);
    return 0;
}

void scanner_take_files(const struct scanner *scanner, const char **program, string_array *profiles)
{
    *program = optind < scanner->count ? scanner->words[optind] : "a.out";
    for (int i = optind + 1; i < scanner->count; i++)
        array_push(profiles, scanner->words[i]);
    if (!profiles->count)
        array_push(profiles, "gmon.out");
}

struct error *parse_letter_number(int letter, const char *value, uint64_t *number)
{
    return text_to_u64(text_of(value), number)
               ? NULL
               : error_usage("-%c needs a whole number, not '%s'", letter, value);
}
