/* libsndfile reads as much of a sound as is there, and does not say that the rest is missing. These tell from the
 * container. */
#pragma once

#include "io/input.h"

/* Before decoding. A cut in FLAC shows later, since that counts its frames. */
bool rv_check_sound_end(const rv_input *input);
/* Whether an MP3 stream states its length. If not, libsndfile's is an estimate. */
bool rv_mp3_has_length(const rv_input *input);
