/* Sound, as the record {samples, rate}, through libsndfile. */
#include "io/formats.h"
#include "io/sound_ends.h"

#include <sndfile.h>
#include <string.h>

/* Bytes in memory, as a file for libsndfile. */
typedef struct memory_file {
    char *data;
    sf_count_t size, capacity, position;
} memory_file;

static sf_count_t file_size(void *user) { return ((memory_file *)user)->size; }
static sf_count_t file_position(void *user) { return ((memory_file *)user)->position; }

static sf_count_t file_seek(sf_count_t offset, int whence, void *user) {
    memory_file *file = user;
    sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : file->size;
    return __builtin_add_overflow(from, offset, &offset) || offset < 0 ? -1 : (file->position = offset);
}

static sf_count_t file_read(void *out, sf_count_t bytes, void *user) {
    memory_file *file = user;
    if (bytes > file->size - file->position) bytes = file->size - file->position;
    if (bytes <= 0) return 0;
    memcpy(out, file->data + file->position, (size_t)bytes);
    file->position += bytes;
    return bytes;
}

static sf_count_t file_write(const void *in, sf_count_t bytes, void *user) {
    memory_file *file = user;
    if (bytes > file->capacity - file->position) return 0;
    memcpy(file->data + file->position, in, (size_t)bytes);
    file->position += bytes;
    if (file->position > file->size) file->size = file->position;
    return bytes;
}

static SNDFILE *open_sound(rv_ctx *cx, memory_file *file, int mode, SF_INFO *info) {
    SF_VIRTUAL_IO calls = {file_size, file_seek, file_read, file_write, file_position};
    SNDFILE *sound = sf_open_virtual(&calls, mode, info, file);
    return sound ? sound
                 : (mode == SFM_READ ? rv_bad_file : rv_unwritable)(cx, "libsndfile says: %s", sf_strerror(NULL));
}

typedef struct decoding {
    rv_input *input;
    memory_file file;
    SF_INFO info;
    SNDFILE *sound;
} decoding;

static rv_dims shape_of(const decoding *job, int64_t frames) {
    return job->info.channels == 1 ? RV_DIMS(frames) : RV_DIMS(frames, job->info.channels);
}

/* Returns how many of the frames there were. */
static int64_t read_frames(decoding *job, float *out, int64_t wanted) {
    int64_t frames = 0, step = RV_IO_STEP / job->info.channels;
    for (int64_t count = 1; count > 0 && frames < wanted && !sf_error(job->sound) &&
                            rv_input_reached(job->input, (size_t)job->file.position);
         frames += count)
        count = sf_readf_float(job->sound, out + frames * job->info.channels,
                               wanted - frames < step ? wanted - frames : step);
    return frames;
}

/* An MP3 stream with no length of its own ends where libsndfile guessed, which must not be before its last frame. */
static bool check_mp3_end(const decoding *job) {
    const unsigned char *next = (const unsigned char *)job->file.data + job->file.position;
    return job->file.size - job->file.position <= 2 * RV_LONGEST_MP3_FRAME || next[0] != 0xff || next[1] < 0xe0 ||
           rv_bad_file(
               job->input->cx,
               "byte %lld: the MP3 stream does not state its length, so libsndfile stops short; convert it to .wav",
               (long long)job->file.position);
}

/* The declared length is allocated first, so one that passes the memory limit is refused before any decoding. */
static rv_array *decode(decoding *job) {
    rv_ctx *cx = job->input->cx;
    bool is_declared = job->info.frames != SF_COUNT_MAX,
         is_mp3 = (job->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;
    int64_t capacity = is_declared ? job->info.frames : RV_IO_STEP / job->info.channels, frames = 0;
    rv_array *samples = NULL;
    for (; frames == 0 ? !samples : !is_declared && 2 * frames == capacity; capacity *= 2) {
        void *memory;
        rv_array *larger = rv_blank(cx, RV_F32, shape_of(job, capacity), &memory);
        if (!larger) return NULL;
        if (samples) memcpy(memory, rv_data(samples), (size_t)(frames * job->info.channels) * sizeof(float));
        if (samples) rv_discard(cx, samples);
        samples = larger;
        frames += read_frames(job, (float *)memory + frames * job->info.channels, capacity - frames);
    }
    bool is_estimate = is_mp3 && !rv_mp3_has_length(job->input);
    if (is_declared && !is_estimate && frames < job->info.frames)
        return rv_bad_file(cx, "byte %lld: the sound is truncated or damaged: it has %lld of its %lld frames",
                           (long long)job->file.position, (long long)frames, (long long)job->info.frames);
    if (sf_error(job->sound))
        return rv_bad_file(cx, "byte %lld: the sound is truncated or damaged: %s", (long long)job->file.position,
                           sf_strerror(job->sound));
    if (is_estimate && !check_mp3_end(job)) return NULL;
    return frames == rv_length(samples) ? samples : rv_from(cx, rv_data(samples), RV_F32, shape_of(job, frames));
}

/* libsndfile knows many more containers, and a .wav behind a tag, but reads a cut one as far as it goes. */
static bool check_container(const decoding *job) {
    SF_FORMAT_INFO kind = {.format = job->info.format & SF_FORMAT_TYPEMASK};
    if (kind.format == SF_FORMAT_FLAC || kind.format == SF_FORMAT_OGG || kind.format == SF_FORMAT_MPEG) return true;
    if (kind.format == SF_FORMAT_WAV || kind.format == SF_FORMAT_WAVEX || kind.format == SF_FORMAT_RF64)
        return rv_input_starts_with(job->input, "R") ||
               rv_bad_file(job->input->cx, "byte 0: a .wav cannot start with a tag");
    sf_command(NULL, SFC_GET_FORMAT_INFO, &kind, sizeof kind);
    return rv_bad_file(job->input->cx, "the sound is in the format %s; convert it to .wav or .flac",
                       kind.name ? kind.name : "of another program");
}

static const char *const field_names[] = {"samples", "rate"};

rv_array *rv_read_sound(rv_input *input) {
    decoding job = {input, .file = {(char *)input->data, .size = (sf_count_t)input->size}};
    if (!rv_check_sound_end(input) || !(job.sound = open_sound(input->cx, &job.file, SFM_READ, &job.info))) return NULL;
    rv_array *fields[] = {check_container(&job) ? decode(&job) : NULL,
                          rv_cast(input->cx, rv_int(input->cx, job.info.samplerate), RV_I64)};
    sf_close(job.sound);
    return rv_record(input->cx, field_names, fields, 2);
}

static bool is_sound(rv_ctx *cx, rv_array *value) {
    bool has_fields = rv_kind_of(value) == RV_RECORD && rv_length(value) == 2;
    for (int i = 0; has_fields && i < 2; i++)
        has_fields = rv_to_bool(cx, rv_has(cx, value, rv_string(cx, field_names[i])));
    return has_fields ||
           rv_unwritable(cx, "a sound is a record of just samples and rate, but this is %s", rv_io_describe(cx, value));
}

/* Each dtype is stored as it is, so nothing is rounded or clipped. */
static bool describe_sound(rv_ctx *cx, const rv_packed *samples, rv_array *rate, SF_INFO *info) {
    enum { MOST_CHANNELS = 1024 }; /* libsndfile's */
    int encoding = samples->dtype == RV_F32   ? SF_FORMAT_FLOAT
                   : samples->dtype == RV_F64 ? SF_FORMAT_DOUBLE
                   : samples->dtype == RV_I16 ? SF_FORMAT_PCM_16
                                              : 0;
    if (!encoding)
        return rv_unwritable(cx, "samples must be f32 or f64 from -1 to 1, or i16, but are %s",
                             rv_dtype_name(samples->dtype));
    int64_t channels = samples->shape.rank == 1 ? 1 : samples->shape.rank == 2 ? samples->shape.sizes[1] : 0;
    if (channels < 1 || channels > MOST_CHANNELS)
        return rv_unwritable(cx, "samples must be [frames] or [frames, channels], with at most %d channels",
                             MOST_CHANNELS);
    int64_t hertz = rv_to_int(cx, rate);
    if (hertz < 1 || hertz > INT32_MAX)
        return rv_unwritable(cx, "the rate must be a whole number of hertz, from 1 to 2^31 - 1");
    int container = samples->bytes > UINT32_MAX - RV_IO_STEP ? SF_FORMAT_RF64 : SF_FORMAT_WAV;
    *info = (SF_INFO){
        .samplerate = (int)hertz, .channels = (int)channels, .format = container | encoding | SF_ENDIAN_LITTLE};
    return true;
}

void rv_write_wav(rv_output *output, rv_array *value) {
    enum { HEADER_ROOM = 16384 };
    rv_ctx *cx = output->cx;
    rv_packed samples;
    SF_INFO info;
    if (!is_sound(cx, value) || !rv_io_pack(cx, rv_field(cx, value, "samples"), &samples) ||
        !describe_sound(cx, &samples, rv_field(cx, value, "rate"), &info))
        return;
    memory_file file = {.capacity = (sf_count_t)samples.bytes + HEADER_ROOM};
    file.data = rv_io_scratch(cx, file.capacity, 1);
    SNDFILE *sound = file.data ? open_sound(cx, &file, SFM_WRITE, &info) : NULL;
    if (!sound) return;
    sf_command(sound, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE); /* it would hold the time of day */
    sf_count_t frames = samples.shape.sizes[0];
    sf_count_t written = samples.dtype == RV_F32   ? sf_writef_float(sound, samples.data, frames)
                         : samples.dtype == RV_F64 ? sf_writef_double(sound, samples.data, frames)
                                                   : sf_writef_short(sound, samples.data, frames);
    if (written != frames) rv_bad_file(cx, "libsndfile says: %s", sf_strerror(sound));
    sf_close(sound);
    output->expected = (size_t)file.size;
    if (written == frames) rv_output_write(output, file.data, (size_t)file.size);
}
