#include "io/sound_ends.h"

#include <string.h>

enum { CHUNK_HEAD = 8 };

static uint64_t number_at(const rv_input *input, size_t offset, int bytes, bool is_big_endian) {
    uint64_t number = 0;
    for (int i = 0; i < bytes; i++)
        number = number << 8 | (unsigned char)input->data[offset + (size_t)(is_big_endian ? i : bytes - 1 - i)];
    return number;
}

/* A program that writes to a pipe cannot go back to fill in the length, and leaves one near 2^31 or 2^32. */
static bool is_placeholder(uint64_t bytes) {
    return (bytes >= 0x7fff0000 && bytes <= 0x80000000) || bytes >= 0xffff0000;
}

static bool check_bytes(const rv_input *input, unsigned long long present, unsigned long long declared) {
    return declared <= present ||
           rv_bad_file(input->cx, "byte %zu: the sound is truncated: it has %llu of its %llu bytes", input->size,
                       present, declared);
}

/* Whether what follows the samples is a chunk, a tag or padding. A recorder that dies leaves more samples there, which
 * libsndfile would leave out in silence. */
static bool ends_samples(const rv_input *input, size_t at) {
    while (at < input->size && input->data[at] == 0) at++;
    const char *next = input->data + at;
    if (input->size - at < CHUNK_HEAD || !memcmp(next, "TAG", 3) || !memcmp(next, "ID3", 3) || !memcmp(next, "APE", 3))
        return true;
    for (int i = 0; i < 4; i++)
        if (next[i] < ' ' || next[i] > '~') return false;
    return number_at(input, at + 4, 4, rv_input_starts_with(input, "RIFX")) <= input->size - at;
}

static bool check_wav(const rv_input *input) {
    enum { FIRST_CHUNK = 12, RF64_DATA_BYTES = 28 };
    bool is_long = rv_input_starts_with(input, "RF64") && input->size >= RF64_DATA_BYTES + 8;
    for (uint64_t at = FIRST_CHUNK, bytes = 0; at + CHUNK_HEAD <= input->size; at += CHUNK_HEAD + bytes + bytes % 2) {
        bytes = number_at(input, at + 4, 4, rv_input_starts_with(input, "RIFX"));
        if (memcmp(input->data + at, "data", 4) != 0) continue;
        if (is_long) bytes = number_at(input, RF64_DATA_BYTES, 8, false);
        bool is_unclosed = bytes == 0 && number_at(input, 4, 4, false) == 8; /* by libsndfile, which mends that */
        if (!is_long && (is_placeholder(bytes) || is_unclosed)) return true;
        unsigned long long present = input->size - at - CHUNK_HEAD;
        if (!check_bytes(input, present, bytes)) return false;
        size_t end = (size_t)(at + CHUNK_HEAD + bytes);
        return bytes == present || ends_samples(input, end) || ends_samples(input, end + bytes % 2) ||
               rv_bad_file(input->cx, "byte %zu: the header counts %llu bytes of sound, but the file goes on for %llu",
                           end, (unsigned long long)bytes, present);
    }
    return true;
}

static bool check_ogg(const rv_input *input) {
    enum { FLAGS = 5, ENDS_STREAM = 4, SEGMENTS = 26, PAGE_HEAD = 27 };
    const unsigned char *data = (const unsigned char *)input->data;
    for (size_t at = 0; at + PAGE_HEAD <= input->size && memcmp(data + at, "OggS", 4) == 0;) {
        size_t table = at + PAGE_HEAD, segments = data[at + SEGMENTS], end = table + segments;
        for (size_t i = table; i < table + segments && i < input->size; i++) end += data[i];
        if (end <= input->size && data[at + FLAGS] & ENDS_STREAM)
            return end + 4 > input->size || memcmp(data + end, "OggS", 4) != 0 ||
                   rv_bad_file(input->cx, "byte %zu: a second stream starts, and only one can be read", end);
        at = end;
    }
    return rv_bad_file(input->cx, "byte %zu: the sound is truncated or damaged: it has no last page", input->size);
}

/* The header in an MP3 stream's first frame that counts its frames and bytes, or NULL. */
static const char *xing_header(const rv_input *input) {
    enum { TAG_HEAD = 10, FRAME_START = 48, HEADER_BYTES = 16 };
    size_t start = 0;
    if (input->size >= TAG_HEAD && rv_input_starts_with(input, "ID3")) {
        for (int i = 6; i < TAG_HEAD; i++) start = start << 7 | (input->data[i] & 0x7f);
        start += TAG_HEAD;
    }
    if (start + FRAME_START + HEADER_BYTES > input->size || (unsigned char)input->data[start] != 0xff) return NULL;
    const char *header = memmem(input->data + start, FRAME_START, "Xing", 4);
    return header ? header : memmem(input->data + start, FRAME_START, "Info", 4);
}

bool rv_mp3_has_length(const rv_input *input) { return xing_header(input); }

static bool check_mp3(const rv_input *input, size_t header) {
    enum { HAS_FRAMES = 1, HAS_BYTES = 2 };
    uint64_t flags = number_at(input, header + 4, 4, true);
    return !(flags & HAS_BYTES) ||
           check_bytes(input, input->size, number_at(input, header + (flags & HAS_FRAMES ? 12 : 8), 4, true));
}

bool rv_check_sound_end(const rv_input *input) {
    if (rv_input_starts_with(input, "OggS")) return check_ogg(input);
    if (input->size >= 12 && memcmp(input->data + 8, "WAVE", 4) == 0) return check_wav(input);
    const char *header = xing_header(input);
    return !header || check_mp3(input, (size_t)(header - input->data));
}
