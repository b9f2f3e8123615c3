/*
 * A jemalloc that is linked into a program never calls the sampler, but it asks the C library for
 * its settings. So one that a script or `cargo run` starts can still be told to profile itself.
 */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "preload/channel.h"
#include "preload/next.h"
#include "preload/sampler.h"

struct program_search {
    uintptr_t caller;
    bool has_caller, can_profile;
};

/* The program is listed first. */
static int search_program(struct dl_phdr_info *program, size_t size, void *context)
{
    static const char heading[] = "heap_v2/";
    (void)size;
    struct program_search *search = context;
    const ElfW(Phdr) *end = program->dlpi_phdr + program->dlpi_phnum;
    for (const ElfW(Phdr) *part = program->dlpi_phdr; part < end; part++)
        search->has_caller |= part->p_type == PT_LOAD &&
                              search->caller - program->dlpi_addr - part->p_vaddr < part->p_memsz;
    for (const ElfW(Phdr) *part = end; search->has_caller && part-- > program->dlpi_phdr;)
        if (!search->can_profile && part->p_type == PT_LOAD &&
            (part->p_flags & (PF_R | PF_W)) == PF_R)
            search->can_profile = memmem(pointer_to(program->dlpi_addr + part->p_vaddr),
                                         part->p_filesz, heading, strlen(heading));
    return 1;
}

/* Later settings win, so the user's own may turn off prof_accum but not the profile. */
static char *with_profiling(char *own, uintptr_t caller)
{
    static char joined[2 * SETTINGS_SIZE];
    const char *settings = sampler_is_on() ? channel_jemalloc_settings() : "";
    struct program_search search = {caller};
    if (*settings && strlen(own ? own : "") < SETTINGS_SIZE - sizeof JEMALLOC_DEFAULTS)
        dl_iterate_phdr(search_program, &search);
    if (!search.can_profile)
        return own;
    char *end = stpcpy(stpcpy(joined, JEMALLOC_DEFAULTS), own ? own : "");
    strncpy(end[-1] == ',' ? end : stpcpy(end, ","), settings, SETTINGS_SIZE - 1);
    jemalloc_profiles_itself = true;
    channel_note_jemalloc();
    return joined;
}

/* It forwards to nobody, since dlsym() may allocate, and the allocator is only starting. */
EXPORTED char *secure_getenv(const char *name)
{
    static const char ending[] = "MALLOC_CONF";
    char *value = getauxval(AT_SECURE) ? NULL : variable_value(name);
    size_t length = strlen(name);
    return length >= strlen(ending) && strcmp(name + length - strlen(ending), ending) == 0
               ? with_profiling(value, (uintptr_t)__builtin_return_address(0))
               : value;
}
