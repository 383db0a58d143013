#include "io/input.h"

#include "text/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct mapping {
    rv_array *self; /* the memory that this is in */
    void *address;
    size_t bytes;
} mapping;

static void unmap(void *user) {
    const mapping *file = user;
    munmap(file->address, file->bytes);
    rv_release(file->self);
}

bool rv_input_hold(rv_input *input, rv_array *bytes) {
    input->owner = bytes;
    input->data = rv_data(bytes);
    input->size = (size_t)rv_length(bytes);
    input->mapped = input->writable = false;
    input->passed = 0;
    return bytes != NULL;
}

static bool map_file(rv_input *input, int descriptor, size_t bytes) {
    void *memory;
    rv_array *self = rv_blank(input->cx, RV_U8, RV_DIMS(sizeof(mapping)), &memory);
    if (!self) return false;
    void *address = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (address == MAP_FAILED) return rv_bad_file(input->cx, "cannot map its %zu bytes: %s", bytes, strerror(errno));
    *(mapping *)memory = (mapping){rv_share(self), address, bytes};
    rv_wrap_options options = {.release = unmap, .user = memory};
    input->mapped = rv_input_hold(input, rv_wrap_with(input->cx, address, RV_U8, RV_DIMS((int64_t)bytes), &options));
    return input->mapped;
}

/* `expected` is 0 for a pipe, whose buffer doubles as it fills. */
static bool read_to_end(rv_input *input, int descriptor, size_t expected) {
    rv_array *buffer = NULL;
    void *memory = NULL;
    size_t used = 0, capacity = 0;
    for (ssize_t count = -1; count != 0;) {
        if (used == capacity) {
            rv_array *full = buffer;
            capacity = used ? 2 * used : expected + BUFSIZ;
            if (!(buffer = rv_blank(input->cx, RV_U8, RV_DIMS((int64_t)capacity), &memory))) return false;
            if (full) {
                memcpy(memory, rv_data(full), used);
                rv_discard(input->cx, full);
            }
        }
        count = read(descriptor, (char *)memory + used, capacity - used < RV_IO_STEP ? capacity - used : RV_IO_STEP);
        if (count < 0 && errno != EINTR) return rv_bad_file(input->cx, "%s", strerror(errno));
        if (count > 0) used += (size_t)count;
        if (!rv_io_report(input->cx, &input->options, input->name, used, expected)) return false;
    }
    rv_input_hold(input, buffer);
    input->size = used;
    input->writable = true;
    return true;
}

bool rv_input_open(rv_input *input, const char *path) {
    bool standard = strcmp(path, "-") == 0;
    int descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return rv_bad_file(input->cx, "%s", strerror(errno));
    struct stat status;
    bool whole_file = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0;
    size_t bytes = whole_file ? (size_t)status.st_size : 0;
    bool large = input->options.map_from && bytes >= input->options.map_from;
    bool ok = large ? map_file(input, descriptor, bytes) : read_to_end(input, descriptor, bytes);
    if (!standard) close(descriptor);
    return ok;
}

bool rv_input_reached(rv_input *input, size_t offset) {
    if (input->mapped && offset != input->passed) {
        size_t stop = offset > input->passed ? offset : input->size;
        const char *first = input->data + input->passed;
        first -= (uintptr_t)first % (uintptr_t)sysconf(_SC_PAGESIZE);
        madvise((void *)first, (size_t)(input->data + stop - first), MADV_DONTNEED);
    }
    input->passed = offset;
    return rv_io_report(input->cx, &input->options, input->name, offset, input->size);
}

long long rv_input_line(const rv_input *input, const char *at) {
    long long line = 1;
    for (const char *c = input->data; c < at; c++) line += *c == '\n' || (*c == '\r' && (c + 1 == at || c[1] != '\n'));
    return line;
}

bool rv_input_starts_with(const rv_input *input, const char *magic) {
    return input->size >= strlen(magic) && memcmp(input->data, magic, strlen(magic)) == 0;
}

/* With no byte-order mark, each C library's iconv has its own default. Text nearly always starts in ASCII. */
static const char *with_byte_order(const rv_input *input, const char *encoding) {
    bool is_open = (strcasecmp(encoding, "utf-16") == 0 || strcasecmp(encoding, "utf16") == 0) && input->size > 0;
    if (!is_open || rv_input_starts_with(input, "\xff\xfe") || rv_input_starts_with(input, "\xfe\xff")) return encoding;
    return input->data[0] ? "UTF-16LE" : "UTF-16BE";
}

static bool convert(rv_input *input, const char *encoding) {
    void *memory;
    char *from = (char *)input->data;
    size_t unread = input->size, room = 4 * input->size;
    rv_array *converted = rv_blank(input->cx, RV_U8, RV_DIMS((int64_t)room), &memory);
    if (!converted) return false;
    iconv_t converter = iconv_open("UTF-8", with_byte_order(input, encoding));
    if (converter == (iconv_t)-1) return rv_bad_file(input->cx, "iconv knows no encoding called %s", encoding);
    char *to = memory;
    bool ok = iconv(converter, &from, &unread, &to, &room) != (size_t)-1 &&
              iconv(converter, NULL, NULL, &to, &room) != (size_t)-1;
    iconv_close(converter);
    rv_input_hold(input, converted);
    input->size = (size_t)(to - input->data);
    return ok || rv_bad_file(input->cx, "line %lld is not valid %s; give another --encoding", rv_input_line(input, to),
                             encoding);
}

/* Passes over groups of bytes that are all ASCII and not NUL, in a loop that vectorises. */
static const char *skip_plain(const char *at, const char *end) {
    enum { GROUP = 128 };
    for (; end - at >= GROUP; at += GROUP) {
        uint8_t seen = 0;
        for (int i = 0; i < GROUP; i++) seen |= (uint8_t)at[i] | (uint8_t)(at[i] - 1);
        if (seen & 0x80) break;
    }
    return at;
}

static bool check_text(rv_input *input) {
    const char *end = input->data + input->size;
    for (const char *at = input->data; at < end;) {
        const char *stop = end - at > RV_IO_STEP ? at + RV_IO_STEP : end, *unsure = skip_plain(at, stop);
        at = rv_skip_utf8(unsure, stop);
        const char *fault = memchr(unsure, '\0', (size_t)(at - unsure));
        /* A character that straddles `stop` starts the next round. */
        if (!fault && at < stop && (stop == end || stop - at > 3)) fault = at;
        if (fault)
            return rv_bad_file(
                input->cx, "line %lld is not UTF-8 text (byte 0x%02x); give --encoding NAME, such as cp1252 or utf-16",
                rv_input_line(input, fault), (unsigned char)*fault);
        if (!rv_input_reached(input, (size_t)(at - input->data))) return false;
    }
    return rv_input_reached(input, 0);
}

bool rv_input_decode(rv_input *input) {
    if (input->options.encoding && !convert(input, input->options.encoding)) return false;
    while (rv_input_starts_with(input, "\xef\xbb\xbf")) {
        input->data += 3;
        input->size -= 3;
    }
    return check_text(input);
}
