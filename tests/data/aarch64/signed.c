/* Needs no C library. `inner` is a leaf, `outer` keeps a frame pointer, and `middle` has none. */
#define NOINLINE __attribute__((noipa))

NOINLINE void inner(void)
{
    for (volatile int i = 0; i < 3000000; i++)
        continue;
}

NOINLINE __attribute__((optimize("omit-frame-pointer"))) void middle(void)
{
    volatile char room[100];
    inner();
    room[0] = 0;
}

NOINLINE void outer(int size)
{
    volatile char *room = __builtin_alloca(size);
    for (int i = 0; i < 5; i++)
        middle();
    room[0] = 0;
}

__asm__(".globl _start; .type _start, %function; _start: .cfi_startproc; .cfi_undefined x30;"
        "mov x0, 64; bl outer; mov x0, 0; mov x8, 93; svc 0; .cfi_endproc; .size _start, . - _start");
