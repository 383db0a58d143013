/* The steps that fold. Along the lanes there is a total for each row, and otherwise one for each element of a tile.
 *
 * A fold's state is the register of its first step: the values of its totals, their extras, and its result. Where it
 * has several `ways`, position k of the loop goes to set k % ways, and the sets are merged at the end. */
#include "kernels/scan.h"
#include "kernels/sum.h"
#include "run/steps.h"

static rv_totals state_of(const rv_runner *runner, const rv_step *begin) {
    char *values = runner->registers + begin->memory;
    return (rv_totals){values, (int64_t *)(values + begin->total->capacity * rv_width(begin->total->reducer.total))};
}

static int64_t total_count(const rv_runner *runner, const rv_step *begin) {
    return rv_lane_count(runner, begin) * rv_row_count(runner, begin);
}

/* A float sum along a single tile never leaves the kernel's registers. Nor does a short weighted one down it. */
static bool is_at_once(const rv_runner *runner, const rv_total *total) {
    const rv_loop *loop = &runner->routine->loops[total->loop];
    return total->folding.ways && (total->role == RV_LANES || (total->is_weighed && total->ways == 4)) &&
           runner->sizes[loop->extent] <= runner->loops[total->loop].tile;
}

void rv_begin_step(rv_runner *runner, const rv_step *step) {
    if (is_at_once(runner, step->total)) return;
    rv_begin_totals(&step->total->reducer, state_of(runner, step), total_count(runner, step) * step->total->ways);
}

static char *result_of(const rv_runner *runner, const rv_step *begin) {
    return runner->registers + begin->memory + begin->total->result;
}

/* Where sums that are taken at once go. If they are stored next, as a run, they go straight there. */
static char *place_of_sums(const rv_runner *runner, const rv_step *accumulate) {
    const rv_routine *routine = runner->routine;
    const rv_step *finish = accumulate + 1, *store = accumulate + 2, *begin = &routine->steps[accumulate->in[1]];
    bool is_stored = store < routine->steps + routine->step_count && finish->run == rv_finish_step &&
                     finish->in[0] == accumulate->in[1] && store->run == rv_store_step &&
                     &routine->steps[store->in[0]] == finish && store->dtype == begin->total->reducer.result &&
                     store->extent.lanes == finish->extent.lanes && store->extent.rows == routine->nest->loop_count;
    if (!is_stored || runner->streams) return result_of(runner, begin);
    rv_memory memory = runner->memories[store->stage];
    bool is_run = memory.unit == rv_width(store->dtype) && runner->sizes[store->lane_step] == 1;
    return is_run ? memory.data + rv_position_of(runner, store) * memory.unit : result_of(runner, begin);
}

static void fold_along(rv_runner *runner, const rv_step *step, rv_patch patch) {
    const rv_step *begin = &runner->routine->steps[step->in[1]];
    const rv_total *total = begin->total;
    const rv_reducer *reducer = &total->reducer;
    const rv_sum_kernels *sums = rv_sum_for(reducer->isa);
    rv_totals state = state_of(runner, begin);
    if (is_at_once(runner, total)) {
        sums->whole_rows[reducer->input](place_of_sums(runner, step), reducer->result, patch.data, patch.rows,
                                         patch.columns, patch.row_step, total->ways);
    } else if (total->folding.ways && patch.position % 16) {
        /* Only a loop of rows has such tiles, and then there is one total. */
        for (int64_t i = 0; i < patch.columns; i++)
            ((double *)state.values)[(patch.position + i) % total->ways] +=
                reducer->input == RV_F32 ? ((const float *)patch.data)[i] : ((const double *)patch.data)[i];
    } else if (total->folding.ways) {
        sums->along[reducer->input](state.values, patch.data, patch.rows, patch.columns, patch.row_step, total->ways);
    } else {
        reducer->folder->rows(state, &patch);
        bool is_decided = *(const uint8_t *)state.values ? reducer->ends_on_true : reducer->ends_on_false;
        if (total->may_end_loop && is_decided && patch.rows == 1) runner->loops[total->loop].end = 0;
    }
}

static void fold_down(const rv_total *total, rv_totals state, int64_t first, const rv_patch *patch) {
    state = rv_totals_from(&total->reducer, state, first);
    if (total->folding.ways)
        rv_sum_for(total->reducer.isa)
            ->across[total->reducer.input](state.values, patch->data, patch->rows, patch->columns, patch->row_step);
    else
        total->reducer.folder->columns(state, patch);
}

/* The loop runs down the rows. */
static void deal_rows(const rv_total *total, rv_totals state, rv_patch patch) {
    int64_t ways = total->ways, width = rv_width(total->reducer.input);
    if (ways > 1 && patch.row_step == patch.columns && patch.position % ways == 0 && patch.rows >= ways) {
        rv_patch wide = patch;
        wide.rows /= ways;
        wide.row_step = wide.columns *= ways;
        fold_down(total, state, 0, &wide);
        patch.data = (const char *)patch.data + wide.rows * wide.columns * width;
        patch.rows %= ways;
    }
    for (int64_t row = 0; row < rv_lesser(ways, patch.rows); row++) {
        rv_patch some = patch;
        some.data = (const char *)patch.data + row * patch.row_step * width;
        some.rows = rv_divide_up(patch.rows - row, ways);
        some.row_step *= ways;
        fold_down(total, state, (patch.position + row) % ways * patch.columns, &some);
    }
}

/* A float sum down the rows of in[0], each times its scale in in[2]. */
void rv_weigh_step(rv_runner *runner, const rv_step *step) {
    const rv_step *begin = &runner->routine->steps[step->in[1]];
    const rv_total *total = begin->total;
    rv_slot in = runner->slots[step->in[0]];
    int64_t rows = rv_row_count(runner, step), lanes = rv_lane_count(runner, step), ways = total->ways;
    int shift = rv_width_index(total->reducer.input);
    if (is_at_once(runner, total)) {
        rv_sum_for(total->reducer.isa)
            ->whole_scaled[total->reducer.input](result_of(runner, begin), total->reducer.result, in.data, rows, lanes,
                                                 in.row_step >> shift, runner->slots[step->in[2]].data);
        return;
    }
    for (int64_t row = 0; row < rv_lesser(ways, rows); row++) {
        double *totals =
            (double *)state_of(runner, begin).values + ((runner->loops[total->loop].at + row) & (ways - 1)) * lanes;
        rv_sum_for(total->reducer.isa)
            ->across_scaled[total->reducer.input](totals, in.data + row * in.row_step, rv_divide_up(rows - row, ways),
                                                  lanes, (in.row_step >> shift) * ways,
                                                  runner->slots[step->in[2]].data + (row << shift), ways);
    }
}

/* A float sum along the lanes of in[0] times in[2]. */
void rv_dot_step(rv_runner *runner, const rv_step *step) {
    const rv_step *begin = &runner->routine->steps[step->in[1]];
    const rv_reducer *reducer = &begin->total->reducer;
    rv_slot a = runner->slots[step->in[0]], b = runner->slots[step->in[2]];
    int shift = rv_width_index(reducer->input);
    double *totals = is_at_once(runner, begin->total) ? NULL : state_of(runner, begin).values;
    rv_sum_for(reducer->isa)
        ->products[reducer->input](totals, result_of(runner, begin), reducer->result, a.data, b.data,
                                   rv_row_count(runner, step), rv_lane_count(runner, step), a.row_step >> shift,
                                   b.row_step >> shift);
}

void rv_accumulate_step(rv_runner *runner, const rv_step *step) {
    const rv_step *begin = &runner->routine->steps[step->in[1]];
    const rv_total *total = begin->total;
    rv_slot in = runner->slots[step->in[0]];
    rv_totals state = state_of(runner, begin);
    rv_patch patch = {in.data,
                      rv_row_count(runner, step),
                      rv_lane_count(runner, step),
                      in.row_step >> rv_width_index(total->reducer.input),
                      runner->loops[total->loop].at,
                      total->reducer.flip,
                      result_of(runner, begin)};
    if (total->role == RV_LANES) {
        fold_along(runner, step, patch);
    } else if (total->role == RV_ROWS) {
        deal_rows(total, state, patch);
    } else {
        int64_t rows = patch.rows, first = patch.position % total->ways * rows * patch.columns;
        if (patch.row_step == patch.columns) patch.columns *= rows, rows = 1;
        for (patch.rows = 1; rows > 0;
             rows--, first += patch.columns, patch.data = (const char *)patch.data + in.row_step)
            fold_down(total, state, first, &patch);
    }
}

/* Merges the sets of totals into the first, in the order of kernels/sum.h. */
static void merge_ways(const rv_total *total, rv_totals state, int64_t count) {
    static const struct {
        uint8_t into, from, sets;
    } merges[] = {{0, 8, 8}, {0, 4, 4}, {0, 1, 1}, {2, 3, 1}, {0, 2, 1}};
    const rv_reducer *reducer = &total->reducer;
    for (int i = 0; i < RV_COUNT(merges); i++) {
        if (merges[i].from >= total->ways) continue;
        rv_totals into = rv_totals_from(reducer, state, merges[i].into * count),
                  from = rv_totals_from(reducer, state, merges[i].from * count);
        if (total->folding.ways)
            rv_sum_for(reducer->isa)->across[RV_F64](into.values, from.values, 1, merges[i].sets * count, 0);
        else
            reducer->folder->merge(into, from, merges[i].sets * count, reducer->flip);
    }
}

void rv_finish_step(rv_runner *runner, const rv_step *step) {
    const rv_step *begin = &runner->routine->steps[step->in[0]];
    const rv_total *total = begin->total;
    bool has_rows = step->extent.rows != runner->routine->nest->loop_count;
    bool follows_sums =
        is_at_once(runner, total) && step[-1].run == rv_accumulate_step && step[-1].in[1] == step->in[0];
    char *result = follows_sums ? place_of_sums(runner, step - 1) : result_of(runner, begin);
    *rv_slot_of(runner, step) = (rv_slot){result, has_rows ? rv_lane_count(runner, step) * rv_width(step->dtype) : 0};
    if (is_at_once(runner, total)) return;
    rv_totals state = state_of(runner, begin);
    int64_t count = total_count(runner, begin);
    if (total->role == RV_LANES && total->folding.ways) {
        rv_sum_for(total->reducer.isa)->settle((double *)state.extras, state.values, count, total->ways);
        state.values = state.extras;
    } else {
        merge_ways(total, state, count);
    }
    if (!rv_finish_totals(&total->reducer, result, state, count)) rv_note_fault(runner, step->faulting_part);
}

void rv_scan_step(rv_runner *runner, const rv_step *step) {
    const rv_total *total = step->total;
    rv_scan_kernel *kernel = rv_scan_for(total->reducer.isa)->op[total->folding.op][step->dtype];
    /* With narrower vectors, a scan is slower than memory, so a copy around the cache would only add to its time. */
    bool is_slow = total->role == RV_LANES && total->reducer.isa != RV_ISA_AVX512;
    rv_slot out = is_slow ? rv_cached_destination(runner, step) : rv_destination(runner, step),
            in = runner->slots[step->in[0]];
    char *totals = runner->slots[step->in[1]].data;
    int64_t lanes = rv_lane_count(runner, step), rows = rv_row_count(runner, step),
            together = step->is_packed ? rows : 1;
    /* How far the totals move from one row to the next. */
    int64_t advance = 8 * (total->role == RV_LANES ? 1 : total->role == RV_ROWS ? 0 : lanes);
    bool faulted = false;
    for (int64_t row = 0; row < rows; row += together) {
        void *to = out.data + row * out.row_step, *state = totals + row * advance;
        const void *from = in.data + row * in.row_step;
        faulted |= total->role == RV_LANES  ? kernel(to, from, state, together, lanes, 1)
                   : total->role == RV_ROWS ? kernel(to, from, state, 1, together, lanes)
                                            : kernel(to, from, state, 1, 1, together * lanes);
    }
    if (faulted) rv_note_fault(runner, step->faulting_part);
}
