/* Sound, as the record {samples, rate}, through libsndfile. */
#include "io/formats.h"
#include "io/sound_ends.h"

#include <pthread.h>
#include <sndfile.h>
#include <string.h>

/* Bytes in memory, as a file for libsndfile. */
typedef struct memory_file {
    char *data;
    sf_count_t size, capacity, position;
    bool overstates_size; /* see open_to_read */
} memory_file;

static sf_count_t file_size(void *user) { return ((memory_file *)user)->size; }
static sf_count_t file_position(void *user) { return ((memory_file *)user)->position; }

static sf_count_t file_seek(sf_count_t offset, int whence, void *user) {
    enum { WIDEST_BIT_RATE_RATIO = 32 };
    memory_file *file = user;
    if (file->overstates_size && whence == SEEK_END && offset == 0)
        return (file->position = file->size) * WIDEST_BIT_RATE_RATIO;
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

/* libsndfile keeps the reason that an opening failed in one variable for all threads. */
static SNDFILE *open_sound(rv_ctx *cx, memory_file *file, int mode, SF_INFO *info) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    SF_VIRTUAL_IO calls = {file_size, file_seek, file_read, file_write, file_position};
    pthread_mutex_lock(&lock);
    SNDFILE *sound = sf_open_virtual(&calls, mode, info, file);
    if (!sound) (mode == SFM_READ ? rv_bad_file : rv_unwritable)(cx, "libsndfile says: %s", sf_strerror(NULL));
    pthread_mutex_unlock(&lock);
    return sound;
}

typedef struct decoding {
    rv_input *input;
    memory_file file;
    SF_INFO info;
    SNDFILE *sound;
} decoding;

/* For an MP3 stream that states no length, libsndfile guesses one from the first frame and the file's size, and reads
 * no further. So it is told a size that makes the guess too long. */
static bool open_to_read(decoding *job) {
    if (!(job->sound = open_sound(job->input->cx, &job->file, SFM_READ, &job->info))) return false;
    int encoding = job->info.format & SF_FORMAT_SUBMASK;
    if (encoding < SF_FORMAT_MPEG_LAYER_I || encoding > SF_FORMAT_MPEG_LAYER_III || rv_mp3_has_length(job->input))
        return true;
    sf_close(job->sound);
    job->file.position = 0;
    job->file.overstates_size = true;
    job->sound = open_sound(job->input->cx, &job->file, SFM_READ, &job->info);
    job->info.frames = SF_COUNT_MAX;
    return job->sound;
}

static rv_dims shape_of(const decoding *job, int64_t frames) {
    return job->info.channels == 1 ? RV_DIMS(frames) : RV_DIMS(frames, job->info.channels);
}

/* One that holds every sample exactly. */
static rv_dtype dtype_of(const decoding *job) {
    int encoding = job->info.format & SF_FORMAT_SUBMASK;
    return encoding == SF_FORMAT_PCM_32 || encoding == SF_FORMAT_DOUBLE ? RV_F64 : RV_F32;
}

/* Reads frames from `done` on, and returns how many there are then. */
static int64_t read_frames(decoding *job, void *out, int64_t done, int64_t capacity) {
    int64_t step = RV_IO_STEP / job->info.channels;
    for (int64_t count = 1; count > 0 && done < capacity && !sf_error(job->sound) &&
                            rv_input_reached(job->input, (size_t)job->file.position);
         done += count) {
        int64_t first = done * job->info.channels, wanted = capacity - done < step ? capacity - done : step;
        count = dtype_of(job) == RV_F64 ? sf_readf_double(job->sound, (double *)out + first, wanted)
                                        : sf_readf_float(job->sound, (float *)out + first, wanted);
    }
    return done;
}

/* The declared length is allocated first, so one that passes the memory limit is refused before any decoding. */
static rv_array *decode(decoding *job) {
    rv_ctx *cx = job->input->cx;
    rv_dtype dtype = dtype_of(job);
    bool is_declared = job->info.frames != SF_COUNT_MAX;
    int64_t capacity = is_declared ? job->info.frames : RV_IO_STEP / job->info.channels, frames = 0;
    rv_array *samples = NULL;
    for (; frames == 0 ? !samples : !is_declared && 2 * frames == capacity; capacity *= 2) {
        void *memory;
        rv_array *larger = rv_blank(cx, dtype, shape_of(job, capacity), &memory);
        if (!larger) return NULL;
        if (samples) memcpy(memory, rv_data(samples), (size_t)(frames * job->info.channels) * rv_dtype_size(dtype));
        if (samples) rv_discard(cx, samples);
        samples = larger;
        frames = read_frames(job, memory, frames, capacity);
    }
    long long end = job->file.position;
    if (is_declared && frames < job->info.frames)
        return rv_bad_file(cx, "byte %lld: the sound is truncated or damaged: it has %lld of its %lld frames", end,
                           (long long)frames, (long long)job->info.frames);
    if (sf_error(job->sound))
        return rv_bad_file(cx, "byte %lld: the sound is truncated or damaged: %s", end, sf_strerror(job->sound));
    if (job->file.overstates_size && end < job->file.size)
        return rv_bad_file(cx, "byte %lld: the sound is damaged, or a second stream starts", end);
    return frames == rv_length(samples) ? samples : rv_from(cx, rv_data(samples), dtype, shape_of(job, frames));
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
    if (!rv_check_sound_end(input) || !open_to_read(&job)) return NULL;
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
