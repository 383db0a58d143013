/* The steps that loop, move and map. */
#include "run/steps.h"

#include <string.h>

static int64_t integer_at(const char *run, rv_dtype dtype, int64_t index) {
    return dtype == RV_U8    ? ((const uint8_t *)run)[index]
           : dtype == RV_I32 ? ((const int32_t *)run)[index]
                             : ((const int64_t *)run)[index];
}

int64_t rv_position_now(const rv_runner *runner, rv_position position) {
    int64_t sum = 0;
    for (const rv_addend *addend; position; position = addend->rest) {
        addend = &runner->addends[position];
        int64_t times = 1;
        if (addend->source >= RV_FIRST_VALUE_SOURCE) {
            const rv_routine *routine = runner->routine;
            int value = routine->step_of[addend->source - RV_FIRST_VALUE_SOURCE];
            if (routine->steps[value].extent.lanes != routine->nest->loop_count) continue;
            times = integer_at(runner->slots[value].data,
                               routine->instructions[addend->source - RV_FIRST_VALUE_SOURCE].dtype, 0);
        } else if (addend->source != RV_CONSTANT_SOURCE) {
            times = runner->loops[addend->source].at;
        }
        sum += times * runner->sizes[addend->factor];
    }
    return sum;
}

void rv_loop_step(rv_runner *runner, const rv_step *step) {
    rv_loop_state *loop = &runner->loops[step->loop];
    const rv_loop *planned = &runner->routine->loops[step->loop];
    if (planned->folds) loop->end = runner->sizes[planned->extent];
    if (planned->limit) loop->end = rv_lesser(loop->end, rv_position_now(runner, planned->limit));
    for (loop->at = loop->begin; loop->at < loop->end; loop->at += loop->tile) {
        if (--runner->fuel < 0 && !rv_refuel(runner)) break;
        loop->count = rv_lesser(loop->tile, loop->end - loop->at);
        rv_run_steps(runner, step + 1, step + step->span);
    }
    loop->at = 0; /* what is hoisted out of a packed loop reads this */
}

/* The tile of a stage that a step reads or writes. */
static inline rv_plane locate(const rv_runner *runner, const rv_step *step, int fetch) {
    rv_memory memory = runner->memories[step->stage];
    if (fetch != RV_NONE) memory.data = runner->slots[fetch].data;
    return (rv_plane){memory.data + rv_position_of(runner, step) * memory.unit,
                      runner->sizes[step->row_step] * memory.unit, runner->sizes[step->lane_step] * memory.unit};
}

static inline rv_slot in_register(const rv_runner *runner, const rv_step *step) {
    int64_t row_step = step->extent.rows == runner->routine->nest->loop_count
                           ? 0
                           : rv_lane_count(runner, step) * rv_width(step->dtype);
    return *rv_slot_of(runner, step) = (rv_slot){runner->registers + step->memory, row_step};
}

static inline rv_plane as_plane(rv_slot slot, rv_dtype dtype) {
    return (rv_plane){slot.data, slot.row_step, rv_width(dtype)};
}

static inline void copy(const rv_runner *runner, rv_dtype dtype, rv_plane to, rv_plane from, int64_t rows,
                        int64_t lanes) {
    runner->moves->copy[rv_width_index(dtype)](to, from, rows, lanes);
}

/* It also does the loads that follow it. */
void rv_load_step(rv_runner *runner, const rv_step *first) {
    rv_slot *slot = rv_slot_of(runner, first);
    for (const rv_step *step = first; step < first + first->span; step++) {
        rv_plane from = locate(runner, step, step->in[0]);
        *slot++ = (rv_slot){from.data, from.row_step};
    }
}

void rv_copying_load_step(rv_runner *runner, const rv_step *step) {
    rv_plane from = locate(runner, step, step->in[0]);
    int64_t width = rv_width(step->dtype), lanes = rv_lane_count(runner, step);
    if (from.column_step == width && from.row_step == lanes * width && runner->memories[step->stage].unit == width)
        *rv_slot_of(runner, step) = (rv_slot){from.data, from.row_step};
    else
        copy(runner, step->dtype, as_plane(in_register(runner, step), step->dtype), from, rv_row_count(runner, step),
             lanes);
}

/* in[1], or else the position's even steps, plus in[0] times a factor. Either may be missing. */
void rv_offsets_step(rv_runner *runner, const rv_step *step) {
    int64_t lanes = rv_lane_count(runner, step), rows = rv_row_count(runner, step),
            factor = runner->sizes[step->factor];
    int64_t lane_step = runner->sizes[step->lane_step], origin = rv_position_now(runner, step->position);
    int64_t *out = (int64_t *)in_register(runner, step).data;
    for (int64_t row = 0; row < rows; row++, out += lanes, origin += runner->sizes[step->row_step]) {
        if (step->in[1] != RV_NONE)
            memcpy(out, runner->slots[step->in[1]].data + row * lanes * 8, (size_t)lanes * 8);
        else
            for (int64_t i = 0, offset = origin; i < lanes; i++, offset += lane_step) out[i] = offset;
        if (step->in[0] == RV_NONE) continue;
        rv_slot values = runner->slots[step->in[0]];
        for (int64_t i = 0; i < lanes; i++)
            out[i] += integer_at(values.data + row * values.row_step, step->input_dtype, i) * factor;
    }
}

/* A position with even steps, in i32. A row's last four may spill into the next row, or the register's spare bytes. */
void rv_count_step(rv_runner *runner, const rv_step *step) {
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    rv_slot out = in_register(runner, step);
    int64_t lanes = rv_lane_count(runner, step), origin = rv_position_of(runner, step);
    uint32_t lane_step = (uint32_t)runner->sizes[step->lane_step];
    for (int64_t row = 0; row < rv_row_count(runner, step); row++, origin += runner->sizes[step->row_step]) {
        four *to = (four *)(out.data + row * out.row_step), values = (uint32_t)origin + (four){0, 1, 2, 3} * lane_step;
#pragma GCC unroll 2
        for (int64_t i = 0; i < lanes; i += 4, values += 4 * lane_step) *to++ = values;
    }
}

rv_slot rv_cached_destination(const rv_runner *runner, const rv_step *step) {
    if (step->stage == RV_NONE) return in_register(runner, step);
    rv_plane to = locate(runner, step, RV_NONE);
    if (step->is_packed && to.row_step != rv_lane_count(runner, step) * to.column_step)
        return in_register(runner, step);
    return *rv_slot_of(runner, step) = (rv_slot){to.data, to.row_step};
}

rv_slot rv_destination(const rv_runner *runner, const rv_step *step) {
    return runner->streams && step->run != rv_output_step ? in_register(runner, step)
                                                          : rv_cached_destination(runner, step);
}

void rv_gather_step(rv_runner *runner, const rv_step *step) {
    rv_plane from = locate(runner, step, step->in[1]);
    rv_slot out = in_register(runner, step), offsets = runner->slots[step->in[0]];
    int64_t lanes = rv_lane_count(runner, step), rows = rv_row_count(runner, step);
    int64_t unit = runner->memories[step->stage].unit * runner->sizes[step->factor];
    int width = rv_width_index(step->dtype);
    if (step->is_packed && !from.row_step) lanes *= rows, rows = 1;
    for (; rows > 0; rows--, out.data += out.row_step, from.data += from.row_step, offsets.data += offsets.row_step) {
        if (step->input_dtype == RV_U8)
            runner->moves->look_up[width](out.data, from.data, (const uint8_t *)offsets.data, lanes);
        else
            runner->moves->gather[width][step->input_dtype == RV_I64](out.data, from.data, offsets.data, unit, lanes);
    }
}

/* A step's result as a tile of some extent, repeated along any loop that it lacks. */
static inline rv_plane plane_of(const rv_runner *runner, int value, rv_extent extent) {
    const rv_step *source = &runner->routine->steps[value];
    rv_slot slot = runner->slots[value];
    int64_t width = rv_width(source->dtype);
    if (source->extent.lanes == runner->routine->nest->loop_count) return (rv_plane){slot.data, 0, 0};
    return source->extent.lanes == extent.lanes ? (rv_plane){slot.data, slot.row_step, width}
                                                : (rv_plane){slot.data, width, 0};
}

void rv_store_step(rv_runner *runner, const rv_step *step) {
    rv_plane to = locate(runner, step, RV_NONE), from = plane_of(runner, step->in[0], step->extent);
    if (to.data == from.data) return;
    int64_t width = rv_width(step->dtype), lanes = rv_lane_count(runner, step), rows = rv_row_count(runner, step);
    bool are_runs = to.column_step == width && from.column_step == width;
    if (are_runs && to.row_step == lanes * width && from.row_step == to.row_step) lanes *= rows, rows = 1;
    if (!runner->streams || !are_runs || lanes * width < RV_WIDE_RUN_BYTES) {
        copy(runner, step->dtype, to, from, rows, lanes);
        return;
    }
    for (int64_t row = 0; row < rows; row++)
        runner->moves->stream(to.data + row * to.row_step, from.data + row * from.row_step, lanes * width);
}

/* It runs the stores after it, as one if they fill the channels of the same pixels. */
void rv_weave_step(rv_runner *runner, const rv_step *step) {
    int channels = step->span - 1;
    int64_t width = rv_width(step->dtype), lanes = rv_lane_count(runner, step);
    rv_plane to = locate(runner, step + 1, RV_NONE), from[RV_MOST_INPUTS];
    bool interleaves = to.column_step == channels * width;
    for (int k = 0; k < channels; k++) {
        from[k] = plane_of(runner, step[1 + k].in[0], step->extent);
        interleaves &=
            from[k].column_step == width && locate(runner, step + 1 + k, RV_NONE).data == to.data + k * width;
    }
    if (!interleaves) rv_run_steps(runner, step + 1, step + step->span);
    for (int64_t row = 0; interleaves && row < rv_row_count(runner, step); row++) {
        const void *planes[RV_MOST_INPUTS];
        for (int k = 0; k < channels; k++) planes[k] = from[k].data + row * from[k].row_step;
        runner->moves->weave[rv_width_index(step->dtype)](to.data + row * to.row_step, planes, channels, lanes);
    }
}

void rv_map_step(rv_runner *runner, const rv_step *step) {
    rv_slot out = rv_destination(runner, step), a = runner->slots[step->in[0]], b = runner->slots[step->in[1]],
            c = runner->slots[step->in[2]];
    int64_t lanes = rv_lane_count(runner, step), rows = rv_row_count(runner, step);
    if (step->is_packed) lanes *= rows, rows = 1;
    bool faulted = false;
    for (int64_t row = 0; row < rows; row++) {
        const void *in[] = {a.data + row * a.row_step, b.data + row * b.row_step, c.data + row * c.row_step};
        faulted |= step->kernel(out.data + row * out.row_step, in, lanes);
    }
    if (faulted) rv_note_fault(runner, step->faulting_part);
}

static inline void cast_run(const rv_runner *runner, const rv_step *step, char *out, const char *in, int64_t count) {
    runner->converts->cast(out, step->dtype, in, step->input_dtype, count);
    if (step->faulting_part != RV_NONE && !runner->converts->fits(step->dtype, in, step->input_dtype, count))
        rv_note_fault(runner, step->faulting_part);
}

void rv_cast_step(rv_runner *runner, const rv_step *step) {
    rv_slot out = rv_destination(runner, step), in = runner->slots[step->in[0]];
    int64_t lanes = rv_lane_count(runner, step), rows = rv_row_count(runner, step);
    if (step->is_packed) lanes *= rows, rows = 1;
    for (int64_t row = 0; row < rows; row++)
        cast_run(runner, step, out.data + row * out.row_step, in.data + row * in.row_step, lanes);
}

/* It may run before the loops that it spreads along have started, so it fills their largest tiles. */
void rv_spread_step(rv_runner *runner, const rv_step *step) {
    const rv_loop_state *rows = &runner->loops[step->extent.rows];
    int64_t lanes = runner->loops[step->extent.lanes].tile;
    bool has_rows = step->extent.rows != runner->routine->nest->loop_count;
    rv_slot out = {runner->registers + step->memory, has_rows ? lanes * rv_width(step->dtype) : 0};
    *rv_slot_of(runner, step) = out;
    bool is_current = runner->routine->steps[step->in[0]].extent.lanes == step->extent.rows;
    copy(runner, step->dtype, as_plane(out, step->dtype), plane_of(runner, step->in[0], step->extent),
         is_current ? rows->count : rows->tile, lanes);
}

/* Starts the state of a scan or a recurrence. */
void rv_state_step(rv_runner *runner, const rv_step *step) {
    copy(runner, step->dtype, as_plane(in_register(runner, step), step->dtype),
         plane_of(runner, step->in[0], step->extent), rv_row_count(runner, step), rv_lane_count(runner, step));
}

void rv_pass_on_step(rv_runner *runner, const rv_step *step) {
    rv_plane from = plane_of(runner, step->in[1], step->extent);
    rv_slot state = runner->slots[step->in[0]];
    if (from.data != state.data)
        copy(runner, step->dtype, as_plane(state, step->dtype), from, rv_row_count(runner, step),
             rv_lane_count(runner, step));
}

/* Only rv_serial_step runs it. */
void rv_carry_step(rv_runner *runner, const rv_step *step) { (void)runner, (void)step; }

/* A recurrence along the lanes: each lane goes through all the steps after this one before the next lane starts. */
void rv_serial_step(rv_runner *runner, const rv_step *serial) {
    const rv_step *end = serial + serial->span;
    for (const rv_step *step = serial + 1; step < end; step++) in_register(runner, step);
    for (int64_t lane = 0; lane < rv_lane_count(runner, serial); lane++) {
        for (const rv_step *step = serial + 1; step < end; step++) {
            int64_t width = rv_width(step->dtype);
            char *out = runner->registers + step->memory + lane * width, *in[3];
            for (int i = 0; i < RV_COUNT(in) && step->in[i] != RV_NONE; i++) {
                rv_plane input = plane_of(runner, step->in[i], serial->extent);
                in[i] = input.data + lane * input.column_step;
            }
            if (step->run == rv_carry_step) {
                memcpy(out, in[0], (size_t)width);
            } else if (step->run == rv_pass_on_step) {
                memcpy(in[0], in[1], (size_t)width);
            } else if (step->run == rv_cast_step) {
                cast_run(runner, step, out, in[0], 1);
            } else if (step->kernel(out, (const void *const *)in, 1)) {
                rv_note_fault(runner, step->faulting_part);
            }
        }
    }
}
