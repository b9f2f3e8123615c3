/* A word counter with a slow spot to find: its hash puts most words in a few buckets. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 4096, WORDS = 200000, VOCABULARY = 30000, LONGEST = 12 };

struct entry {
    struct entry *next;
    char word[LONGEST];
    long count;
};

static struct entry *table[BUCKETS];

__attribute__((noinline)) static unsigned hash_word(const char *word)
{
    unsigned sum = 0;
    while (*word)
        sum += (unsigned char)*word++;
    return sum % BUCKETS;
}

static int same_word(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

__attribute__((noinline)) static struct entry *find_entry(struct entry *entry, const char *word)
{
    while (entry && !same_word(entry->word, word))
        entry = entry->next;
    return entry;
}

__attribute__((noinline)) static void count_word(const char *word)
{
    struct entry **bucket = &table[hash_word(word)];
    struct entry *entry = find_entry(*bucket, word);
    if (!entry) {
        entry = calloc(1, sizeof *entry);
        if (!entry)
            exit(1);
        memcpy(entry->word, word, LONGEST);
        entry->next = *bucket;
        *bucket = entry;
    }
    entry->count++;
}

__attribute__((noinline)) static void next_word(char word[LONGEST])
{
    static unsigned state = 1;
    state = state * 1103515245 + 12345;
    size_t length = 0;
    for (unsigned number = (state >> 8) % VOCABULARY + 1; number; number /= 26)
        word[length++] = (char)('a' + number % 26);
    word[length] = '\0';
}

int main(void)
{
    char word[LONGEST] = "";
    for (long i = 0; i < WORDS; i++) {
        next_word(word);
        count_word(word);
    }
    printf("the last word, '%s', came %ld times\n", word,
           find_entry(table[hash_word(word)], word)->count);
    return 0;
}
