#include "io/sound_ends.h"

#include <string.h>

enum { CHUNK_HEAD = 8 };
enum { HAS_FRAMES = 1, HAS_BYTES = 2 }; /* the flags of a Xing header */

static uint64_t number_at(const rv_input *input, size_t offset, int bytes, bool is_big_endian) {
    uint64_t number = 0;
    for (int i = 0; i < bytes; i++)
        number = number << 8 | (unsigned char)input->data[offset + (size_t)(is_big_endian ? i : bytes - 1 - i)];
    return number;
}

static bool has_at(const rv_input *input, size_t at, const char *text) {
    return at + strlen(text) <= input->size && memcmp(input->data + at, text, strlen(text)) == 0;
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
    if (input->size - at < CHUNK_HEAD || has_at(input, at, "TAG") || has_at(input, at, "ID3") ||
        has_at(input, at, "APE"))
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
        unsigned long long present = input->size - at - CHUNK_HEAD;
        if (!is_long && ((is_placeholder(bytes) && present <= bytes) || is_unclosed)) return true;
        if (!check_bytes(input, present, bytes)) return false;
        size_t end = (size_t)(at + CHUNK_HEAD + bytes);
        return bytes == present || ends_samples(input, end) || ends_samples(input, end + bytes % 2) ||
               rv_bad_file(input->cx, "byte %zu: the header counts %llu bytes of sound, but the file goes on for %llu",
                           end, (unsigned long long)bytes, present);
    }
    return true;
}

static bool refuse_second_stream(const rv_input *input, size_t at) {
    return rv_bad_file(input->cx, "byte %zu: a second stream starts, and only one can be read", at);
}

static bool check_ogg(const rv_input *input) {
    enum { FLAGS = 5, ENDS_STREAM = 4, SEGMENTS = 26, PAGE_HEAD = 27 };
    const unsigned char *data = (const unsigned char *)input->data;
    for (size_t at = 0; at + PAGE_HEAD <= input->size && memcmp(data + at, "OggS", 4) == 0;) {
        size_t table = at + PAGE_HEAD, segments = data[at + SEGMENTS], end = table + segments;
        for (size_t i = table; i < table + segments && i < input->size; i++) end += data[i];
        if (end <= input->size && data[at + FLAGS] & ENDS_STREAM)
            return !has_at(input, end, "OggS") || refuse_second_stream(input, end);
        at = end;
    }
    return rv_bad_file(input->cx, "byte %zu: the sound is truncated or damaged: it has no last page", input->size);
}

/* Where the ID3v2 tags at this place end, if there are any. */
static size_t after_tags(const rv_input *input, size_t at) {
    enum { TAG_HEAD = 10 };
    while (at + TAG_HEAD <= input->size && has_at(input, at, "ID3")) {
        size_t bytes = 0;
        for (int i = 6; i < TAG_HEAD; i++) bytes = bytes << 7 | (input->data[at + i] & 0x7f);
        at += TAG_HEAD + bytes;
    }
    return at;
}

/* A stream starts with its mark, and the head of a block of 34 bytes, which may be flagged as the last. */
static bool check_flac(const rv_input *input, size_t start) {
    const char *rest = input->data + start + 1, *second = memmem(rest, input->size - start - 1, "fLaC\0\0\0\x22", 8);
    if (!second) second = memmem(rest, input->size - start - 1, "fLaC\x80\0\0\x22", 8);
    return !second || refuse_second_stream(input, (size_t)(second - input->data));
}

/* The header in an MP3 stream's first frame that counts its frames and bytes, or NULL. */
static const char *xing_header(const rv_input *input) {
    enum { FRAME_START = 48, HEADER_BYTES = 16 };
    size_t start = after_tags(input, 0);
    if (start + FRAME_START + HEADER_BYTES > input->size || (unsigned char)input->data[start] != 0xff) return NULL;
    const char *header = memmem(input->data + start, FRAME_START, "Xing", 4);
    return header ? header : memmem(input->data + start, FRAME_START, "Info", 4);
}

bool rv_mp3_has_length(const rv_input *input) {
    const char *header = xing_header(input);
    size_t flags = header ? (size_t)(header - input->data) + 4 : 0;
    return header && number_at(input, flags, 4, true) & HAS_FRAMES && number_at(input, flags + 4, 4, true) > 0;
}

/* Decoding stops after the frames that the header counts, so a file that was joined on would be left out. */
static bool check_mp3(const rv_input *input, size_t header) {
    enum { OLD_TAG_BYTES = 128, LONGEST_FRAME = 1441 };
    uint64_t flags = number_at(input, header + 4, 4, true);
    if (!(flags & HAS_BYTES)) return true;
    uint64_t bytes = number_at(input, header + (flags & HAS_FRAMES ? 12 : 8), 4, true);
    if (!check_bytes(input, input->size, bytes)) return false;
    size_t end = after_tags(input, 0) + (size_t)bytes;
    size_t next = after_tags(input, has_at(input, end, "TAG") ? end + OLD_TAG_BYTES : end);
    /* Some encoders leave the header's own frame out of the count. */
    bool has_frames = next + LONGEST_FRAME < input->size && number_at(input, next, 2, true) >= 0xffe0;
    return !has_frames || refuse_second_stream(input, next);
}

bool rv_check_sound_end(const rv_input *input) {
    if (rv_input_starts_with(input, "OggS")) return check_ogg(input);
    if (has_at(input, 8, "WAVE")) return check_wav(input);
    size_t start = after_tags(input, 0);
    if (has_at(input, start, "fLaC")) return check_flac(input, start);
    const char *header = xing_header(input);
    return !header || check_mp3(input, (size_t)(header - input->data));
}
