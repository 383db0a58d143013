/* The main job with libravel alone, as C or as C++: core_only SOURCE DIGITS.npy LABELS.npy */
#include <ravel/ravel.h>
#include <stdio.h>

enum { COUNT = 1797, PIXELS = 64 };

/* The last bytes of each file are its u8 elements. */
static bool read_tail(const char *path, unsigned char *bytes, long count) {
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    bool whole = fseek(file, -count, SEEK_END) == 0 && fread(bytes, (size_t)count, 1, file) == 1;
    fclose(file);
    return whole;
}

int main(int argc, char **argv) {
    static unsigned char digits[COUNT * PIXELS], labels[COUNT];
    if (argc != 4 || !read_tail(argv[2], digits, sizeof digits) || !read_tail(argv[3], labels, sizeof labels)) return 2;

    rv_ctx *cx = rv_ctx_new(NULL);
    const char *names[] = {"digits", "labels"};
    rv_array *inputs[] = {rv_wrap(cx, digits, RV_U8, RV_DIMS(COUNT, PIXELS)),
                          rv_wrap(cx, labels, RV_U8, RV_DIMS(COUNT))};
    rv_array *score = rv_call_named(cx, rv_compile(cx, argv[1]), names, inputs, 2);
    printf("%d of %d right\n", (int)rv_to_int(cx, rv_field(cx, score, "right")), COUNT);
    bool failed = rv_error(cx) != RV_OK;
    if (failed) fprintf(stderr, "%s\n", rv_message(cx));
    rv_ctx_free(cx);
    return failed;
}
