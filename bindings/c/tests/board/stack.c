/*
 * Measures the stack of every call that the C tests make on a Cortex-M4.
 *
 * The script links with --wrap for each function, and lists them in FUNCTIONS as X(name). The table
 * that this prints at exit has each one's deepest call, or -1 if the tests never called it.
 */
#include <stdio.h>
#include <stdlib.h>

/* The arguments on the stack stay where they are, so the return address waits in a variable. */
__asm__(".syntax unified\n"
        ".macro wrap name\n"
        "  .pushsection .text.__wrap_\\name, \"ax\"\n"
        "  .global __wrap_\\name\n"
        "  .thumb_func\n"
        "__wrap_\\name:\n"
        "  ldr ip, =saved\n"
        "  stm ip, {r4, r5, lr}\n"
        "  ldr r4, =0xa5c3e1f0\n"
        "  mov ip, sp\n"
        "  sub r5, ip, #4096\n"
        "1: str r4, [r5], #4\n"
        "  cmp r5, ip\n"
        "  bne 1b\n"
        "  bl __real_\\name\n"
        "  mov ip, sp\n"
        "  sub r5, ip, #4096\n"
        "2: ldr r1, [r5]\n"
        "  cmp r1, r4\n"
        "  bne 3f\n"
        "  add r5, #4\n"
        "  cmp r5, ip\n"
        "  bne 2b\n"
        "3: sub r5, ip, r5\n"
        "  ldr r2, =\\name\\()_bytes\n"
        "  ldr r1, [r2]\n"
        "  cmp r5, r1\n"
        "  it gt\n"
        "  strgt r5, [r2]\n"
        "  ldr ip, =saved\n"
        "  ldm ip, {r4, r5, pc}\n"
        "  .ltorg\n"
        "  .popsection\n"
        ".endm");

int saved[3];

#define X(name)           \
    int name##_bytes = -1; \
    __asm__("wrap " #name);
FUNCTIONS
#undef X

static void report(void) {
#define X(name) printf("stack %s %d\n", #name, name##_bytes);
    FUNCTIONS
#undef X
}

int __real_main(void);

int __wrap_main(void) {
    atexit(report);
    return __real_main();
}
