#include "array/describe.h"

#include <ravel/text.h>
#include <stdio.h>

rv_kind rv_kind_of(const rv_array *value) { return !value ? RV_NULL : rv_is_node(value) ? RV_NUMERIC : value->kind; }

rv_phrase rv_describe_dims(int rank, const int64_t *shape) {
    enum { LONGEST = 64 };
    rv_phrase phrase = {"["};
    int used = 1, axis = 0;
    for (; axis < rank && used < LONGEST; axis++)
        used += snprintf(phrase.text + used, 24, "%s%lld", axis ? ", " : "", (long long)shape[axis]);
    snprintf(phrase.text + used, 8, "%s]", axis < rank ? ", ..." : "");
    return phrase;
}

rv_phrase rv_describe_element(const void *element, rv_dtype dtype) {
    rv_phrase phrase;
    char real[RV_ELEMENT_TEXT_BYTES], imaginary[RV_ELEMENT_TEXT_BYTES];
    rv_format_element(rv_is_complex(dtype) ? real : phrase.text, element, rv_part_type(dtype));
    if (!rv_is_complex(dtype)) return phrase;
    rv_format_element(imaginary, (const char *)element + rv_width(dtype) / 2, rv_part_type(dtype));
    snprintf(phrase.text, sizeof phrase.text, "%s%s%sj", real, *imaginary == '-' ? "" : "+", imaginary);
    return phrase;
}

static rv_phrase describe_string(const rv_array *string) {
    enum { LONGEST = 40 };
    rv_phrase phrase;
    int shown = 0;
    while (shown < LONGEST && (unsigned char)string->data[shown] >= ' ') shown++;
    while (shown && (string->data[shown] & 0xc0) == 0x80) shown--;
    snprintf(phrase.text, sizeof phrase.text, "the string \"%.*s%s\"", shown, string->data,
             shown < string->size ? "..." : "");
    return phrase;
}

rv_phrase rv_describe(const rv_array *value) {
    rv_phrase phrase;
    switch (rv_kind_of(value)) {
    case RV_NULL: return (rv_phrase){"null"};
    case RV_RECORD: return (rv_phrase){"a record"};
    case RV_FUNCTION: return (rv_phrase){"a function"};
    case RV_STRING: return describe_string(value);
    case RV_LIST: snprintf(phrase.text, sizeof phrase.text, "a list of %lld", (long long)value->shape[0]); break;
    default: {
        bool single = rv_is_dense(value) && rv_is_atom(value);
        rv_phrase detail = single ? rv_describe_element(value->data, value->dtype) : rv_describe_shape(value);
        snprintf(phrase.text, sizeof phrase.text, "%.8s %.100s", rv_dtype_name(value->dtype), detail.text);
    }
    }
    return phrase;
}
