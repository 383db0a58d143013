/* Runs each line of its input as a program, and prints a line for it: its JSON, or "error" and its message. It needs
 * only the core, and one process serves all, since an emulator is slow to start. */
#include <ravel/ravel.h>

#include <stdio.h>
#include <string.h>

static rv_allocator allocator(void) {
#if defined(RV_NO_OS) && !defined(__wasm__)
    extern char arena_start[], arena_end[]; /* from board.ld */
    return rv_arena(arena_start, (uintptr_t)arena_end - (uintptr_t)arena_start);
#else
    return (rv_allocator){0};
#endif
}

int main(void) {
    static char line[1 << 20];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        rv_ctx *cx = rv_ctx_new(
            &(rv_options){.threads = RV_ALL_CORES, .memory_limit = RV_MACHINE_MEMORY, .allocator = allocator()});
        const char *text = rv_to_string(cx, rv_to_json(cx, rv_eval(cx, line, NULL, NULL)));
        if (text)
            puts(text);
        else
            printf("error %.*s\n", (int)strcspn(rv_message(cx), "\n"), rv_message(cx));
        fflush(stdout); /* so that a crash shows its case */
        rv_ctx_free(cx);
    }
    return 0;
}
