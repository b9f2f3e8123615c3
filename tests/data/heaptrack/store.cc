// A spike, a leak, temporaries and a container, with inlined calls.
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

void *volatile held;

static inline __attribute__((always_inline)) void *take(size_t size) { return malloc(size); }
__attribute__((noinline)) void keep() { for (int i = 0; i < 3; i++) held = take(100000); }
__attribute__((noinline)) void churn() { for (int i = 0; i < 50; i++) free(held = calloc(10, 10)); }
__attribute__((noinline)) void stretch() { held = realloc(held = malloc(10), 5000); }

__attribute__((noinline)) void spike()
{
    std::vector<std::string> rows;
    for (int i = 0; i < 40; i++)
        rows.emplace_back(20000, 'x');
    held = strdup(rows[0].c_str());
}

int main()
{
    keep();
    spike();
    churn();
    stretch();
}
