/* Runs a pass: sizes its tiles, gives each worker its registers and kept rows, and shares out one loop of each nest. */
#include "array/scope.h"
#include "base/threads.h"
#include "run/observer.h"
#include "run/steps.h"

#include <string.h>

enum {
    FUEL = 2048,               /* tiles between asking whether to go on */
    NOTICEABLE_WORK = 1 << 18, /* elements, from which it also asks before it starts */
    BAND_BYTES = 16 << 10,
    CROSSWISE_ROWS = 32,       /* whole cache lines of a transposed array */
    UNHELD_ELEMENTS = 1 << 14, /* in a tile that is in no register, but that later steps may read again */
    FOLDED_ELEMENTS = 1 << 18, /* the same, if they do not */
    TILES_PER_WORKER = 4
};

typedef struct kept_row {
    int64_t key, count;
    char *data;
    int64_t last_use;
    int readers; /* the fetches whose latest it is */
    int next;    /* the row that was wanted after it */
} kept_row;

typedef struct row_cache {
    kept_row *rows;
    char *memory;
    int64_t row_bytes, clock;
    int slots, latest;
} row_cache;

typedef struct pass_job {
    rv_ctx *cx;
    const rv_binding *binding;
    const rv_plan *plan;
    int stage;
    char *memory;
    int64_t worker_bytes;
    atomic_bool is_stopped;

    int nest, split; /* what is running */
} pass_job;

struct rv_worker {
    pass_job *job;
    bool is_caller;
    rv_runner **runners; /* by nest */
    row_cache *caches;   /* by stage */
    void *chain_work;
};

void rv_note_fault(const rv_runner *runner, int part) {
    if (part == RV_NONE) return;
    atomic_store_explicit(&runner->worker->job->binding->faulted[part], true, memory_order_relaxed);
}

bool rv_refuel(rv_runner *runner) {
    pass_job *job = runner->worker->job;
    if (runner->worker->is_caller && !rv_proceed(job->cx)) job->is_stopped = true;
    if (job->is_stopped) return false;
    runner->fuel = FUEL;
    return true;
}

static void run_nest(rv_runner *runner) {
    const rv_routine *routine = runner->routine;
    rv_run_steps(runner, routine->steps + (runner->is_warm ? routine->prologue : 0),
                 routine->steps + routine->step_count);
    runner->is_warm = true;
}

/* Where a nest would copy a whole row from, if it does nothing else. */
static char *row_in_place(rv_runner *runner, const rv_stage *stage) {
    const rv_routine *routine = runner->routine;
    const rv_step *load = &routine->steps[routine->step_count - 2];
    if (routine->nest->instruction_count != 2 || routine->nest->loop_count != stage->key_rank + 1 || stage->is_banded ||
        load->run != rv_load_step || load->extent.lanes != stage->key_rank || load->lane_step != RV_ONE ||
        runner->loops[stage->key_rank].end != runner->sizes[stage->size])
        return NULL;
    for (int axis = 0; axis < stage->key_rank; axis++) runner->loops[axis].at = runner->loops[axis].begin;
    rv_load_step(runner, load);
    return rv_slot_of(runner, load)->data;
}

/* Runs each nest of a stage on the part of some rows that is in its piece. */
static void fill_rows(const rv_runner *caller, int number, kept_row *wanted) {
    const rv_plan *plan = caller->worker->job->plan;
    const rv_stage *stage = &plan->stages[number];
    const rv_size_id *shape = rv_part_shape(&plan->outline, stage->part);
    for (int nest = stage->first_nest; nest < stage->first_nest + stage->nest_count; nest++) {
        rv_runner *runner = caller->worker->runners[nest];
        int64_t key = wanted->key, count = wanted->count;
        bool is_inside = true;
        for (int axis = stage->key_rank - 1; axis >= 0; axis--, count = 1) {
            const rv_loop *loop = &runner->routine->loops[axis];
            int64_t length = caller->sizes[shape[axis]],
                    first = (axis ? key % length : key) - caller->sizes[loop->origin];
            if (axis) key /= length;
            runner->loops[axis].begin = rv_greater(first, 0);
            runner->loops[axis].end = rv_lesser(first + count, caller->sizes[loop->extent]);
            is_inside &= runner->loops[axis].begin < runner->loops[axis].end;
        }
        char *in_place = is_inside ? row_in_place(runner, stage) : NULL;
        if (in_place)
            wanted->data = in_place;
        else if (is_inside)
            run_nest(runner);
    }
}

/* Rows are mostly wanted in the same order as last time. */
static kept_row *find_row(row_cache *cache, int64_t key, int64_t count) {
    kept_row *row = &cache->rows[cache->rows[cache->latest].next];
    if (row->key == key && row->count == count) return row;
    for (row = cache->rows; row < cache->rows + cache->slots; row++)
        if (row->key == key && row->count == count) return row;
    return NULL;
}

static kept_row *compute_row(rv_runner *runner, int number, int64_t key, int64_t count) {
    const rv_plan *plan = runner->worker->job->plan;
    const rv_stage *stage = &plan->stages[number];
    row_cache *cache = &runner->worker->caches[number];
    kept_row *oldest = cache->rows; /* each fetch has a slot, so one is free */
    for (kept_row *row = cache->rows; row < cache->rows + cache->slots; row++)
        if (!row->readers && (oldest->readers || row->last_use < oldest->last_use)) oldest = row;
    uintptr_t data = (uintptr_t)(cache->memory + (oldest - cache->rows) * cache->row_bytes);
    if (stage->is_banded) {
        int64_t first = key % runner->sizes[rv_part_shape(&plan->outline, stage->part)[stage->key_rank - 1]];
        data -= (uintptr_t)(first * runner->sizes[stage->size] * rv_width(stage->dtype));
    }
    *oldest = (kept_row){key, count, .data = (char *)data};
    runner->memories[number].data = oldest->data;
    fill_rows(runner, number, oldest);
    return oldest;
}

/* Its slot's row step is one more than the number of the kept row that it is reading. */
void rv_fetch_step(rv_runner *runner, const rv_step *step) {
    row_cache *cache = &runner->worker->caches[step->stage];
    rv_slot *slot = rv_slot_of(runner, step);
    int64_t key = rv_position_of(runner, step), count = rv_lane_count(runner, step);
    if (slot->row_step) cache->rows[slot->row_step - 1].readers--;
    kept_row *row = find_row(cache, key, count);
    if (!row) row = compute_row(runner, step->stage, key, count);
    cache->rows[cache->latest].next = (int)(row - cache->rows);
    cache->latest = (int)(row - cache->rows);
    row->last_use = ++cache->clock;
    row->readers++;
    *slot = (rv_slot){row->data, cache->latest + 1};
}

int64_t rv_band_rows(const rv_stage *stage, const int64_t *sizes) {
    return stage->is_banded ? rv_greater(1, BAND_BYTES / rv_width(stage->dtype) / sizes[stage->size]) : 1;
}

static void size_tiles(const pass_job *job, const rv_routine *routine, rv_loop_state *loops) {
    const int64_t *sizes = job->binding->sizes;
    int count = routine->nest->loop_count;
    for (int i = 0; i < count; i++) {
        int64_t extent = sizes[routine->loops[i].extent];
        bool is_tiled = routine->loops[i].role == RV_LANES || routine->loops[i].role == RV_ROWS;
        loops[i] = (rv_loop_state){
            .end = extent,
            .tile = is_tiled
                        ? rv_lesser(extent, routine->loops[i].role == RV_LANES ? routine->longest_row : routine->tile)
                        : 1};
    }
    const rv_loop_pair *pair, *end = routine->pairs + routine->pair_count;
    for (pair = routine->pairs; pair < end; pair++) {
        int64_t rows = rv_lesser(CROSSWISE_ROWS, loops[pair->extent.rows].tile),
                *lanes = &loops[pair->extent.lanes].tile;
        if (pair->is_crosswise)
            *lanes = rv_lesser(*lanes, rv_greater(routine->tile / rows & -RV_PACKED_LANES, RV_PACKED_LANES));
    }
    for (pair = routine->pairs; pair < end; pair++) {
        rv_loop_state *lanes = &loops[pair->extent.lanes], *rows = &loops[pair->extent.rows];
        int64_t room = pair->has_register                        ? routine->tile
                       : routine->loops[pair->extent.rows].folds ? FOLDED_ELEMENTS
                                                                 : UNHELD_ELEMENTS;
        int64_t most = rv_greater(1, room / lanes->tile);
        if (lanes->tile < lanes->end) most = rv_lesser(most, RV_MOST_LONG_ROWS);
        if (most < rows->tile) rows->tile = most < 16 ? most : most & -16;
    }
    for (int i = 0; i < routine->step_count; i++) {
        const rv_step *step = &routine->steps[i];
        if (step->run != rv_fetch_step) continue;
        int64_t *tile = &loops[step->extent.lanes].tile;
        if (step->extent.lanes < count) *tile = rv_lesser(*tile, rv_band_rows(&job->plan->stages[step->stage], sizes));
    }
    loops[count] = (rv_loop_state){.end = 1, .tile = 1};
    for (int i = 0; i < count + 1; i++) loops[i].count = loops[i].tile;
}

/* The next bytes of a worker's memory. With no memory yet, only counts them. */
static void *carve(char *memory, int64_t *used, int64_t count, size_t item_bytes) {
    char *part = memory ? memory + *used : NULL;
    *used += rv_round_up(count * (int64_t)item_bytes, RV_ALIGNMENT);
    return part;
}

static void lay_out_nest(pass_job *job, rv_worker *worker, rv_memory *memories, int nest, char *memory, int64_t *used) {
    const rv_translation *translation = job->binding->translation;
    const rv_routine *routine = &translation->routines[nest];
    rv_runner *runner = carve(memory, used, 1, sizeof *runner);
    rv_slot *slots = carve(memory, used, routine->step_count, sizeof *slots);
    rv_loop_state *loops = carve(memory, used, routine->nest->loop_count + 1, sizeof *loops);
    char *registers = carve(memory, used, routine->register_bytes, 1);
    if (!memory) return;
    const rv_stage *stage = &job->plan->stages[routine->nest->stage];
    int64_t bytes = stage->keeping == RV_WHOLE ? job->binding->sizes[stage->size] * rv_width(stage->dtype) : 0;
    *runner = (rv_runner){slots,
                          loops,
                          registers,
                          job->binding->sizes,
                          routine,
                          job->plan->addends,
                          memories,
                          rv_move_for(translation->isa),
                          rv_convert_for(translation->isa),
                          RV_HAS_CHAINS ? rv_chain_for(translation->isa) : NULL,
                          worker->chain_work,
                          worker,
                          bytes >= RV_STREAM_BYTES,
                          bytes > rv_near_bytes(translation->isa, bytes),
                          false,
                          FUEL};
    memset(slots, 0, (size_t)routine->step_count * sizeof *slots);
    for (const rv_step *step = routine->steps; step < routine->steps + routine->step_count; step++)
        for (int form = 0; step->run == rv_chain_step && form < 2; form++)
            rv_prepared_form(registers, step, form)->rows = 0;
    size_tiles(job, routine, loops);
    worker->runners[nest] = runner;
}

/* Returns the bytes that a worker takes. It comes first in them. */
static int64_t lay_out_worker(pass_job *job, char *memory) {
    const rv_plan *plan = job->plan;
    int64_t used = 0;
    rv_worker *worker = carve(memory, &used, 1, sizeof *worker);
    rv_runner **runners = carve(memory, &used, plan->nest_count, sizeof *runners);
    row_cache *caches = carve(memory, &used, plan->stage_count, sizeof *caches);
    rv_memory *memories = carve(memory, &used, plan->stage_count, sizeof *memories);
    void *chain_work = carve(memory, &used, RV_CHAIN_WORK_BYTES, RV_HAS_CHAINS);
    if (memory) {
        *worker = (rv_worker){job, memory == job->memory, runners, caches, chain_work};
        memcpy(memories, job->binding->memories, (size_t)plan->stage_count * sizeof *memories);
    }
    for (int number = job->stage; number < plan->stage_count; number++) {
        const rv_stage *stage = &plan->stages[number];
        if (stage->pass != job->stage) continue;
        for (int nest = stage->first_nest; nest < stage->first_nest + stage->nest_count; nest++)
            lay_out_nest(job, worker, memories, nest, memory, &used);
        if (stage->keeping != RV_BY_ROWS) continue;
        const int64_t *sizes = job->binding->sizes;
        row_cache cache = {
            .slots = stage->slots,
            .row_bytes =
                rv_round_up(rv_band_rows(stage, sizes) * sizes[stage->size] * rv_width(stage->dtype), RV_ALIGNMENT) +
                RV_ALIGNMENT};
        cache.rows = carve(memory, &used, stage->slots, sizeof(kept_row));
        cache.memory = carve(memory, &used, stage->slots, (size_t)cache.row_bytes);
        if (!memory) continue;
        memset(cache.rows, 0, (size_t)stage->slots * sizeof(kept_row));
        caches[number] = cache;
    }
    return used;
}

static rv_runner *runner_of(const pass_job *job, int worker) {
    return ((rv_worker *)(job->memory + worker * job->worker_bytes))->runners[job->nest];
}

static void run_tiles(void *state, int64_t begin, int64_t end, int worker) {
    pass_job *job = state;
    rv_runner *runner = runner_of(job, worker);
    if (job->split != RV_NONE) {
        rv_loop_state *loop = &runner->loops[job->split];
        loop->begin = begin * loop->tile;
        loop->end = rv_lesser(end * loop->tile, runner->sizes[runner->routine->loops[job->split].extent]);
    }
    run_nest(runner);
    if (runner->streams) runner->moves->fence();
}

/* Roughly, in operations on elements. */
static double work_of(const pass_job *job, int nest) {
    const rv_routine *routine = &job->binding->translation->routines[nest];
    double most = 1;
    for (int i = 0; i < routine->nest->loop_count; i++) {
        double positions = 1;
        for (int loop = i; loop != RV_NONE && rv_is_loop(&routine->loops[i]); loop = routine->loops[loop].parent)
            positions *= (double)job->binding->sizes[routine->loops[loop].extent];
        most = positions > most ? positions : most;
    }
    return most * (1 + routine->nest->instruction_count / 3.0);
}

/* The outermost loop that has enough tiles, or else the one with the most. Returns how many that is. */
static int64_t choose_split(pass_job *job, int workers) {
    const rv_runner *runner = runner_of(job, 0);
    const rv_routine *routine = runner->routine;
    int64_t most = 1;
    job->split = RV_NONE;
    for (int i = 0; i < routine->nest->loop_count && workers > 1 && most < TILES_PER_WORKER * workers; i++) {
        if (routine->loops[i].folds || (i > routine->deepest_split && job->split != RV_NONE)) break;
        int64_t tiles = rv_is_loop(&routine->loops[i]) ? rv_divide_up(runner->loops[i].end, runner->loops[i].tile) : 1;
        if (tiles > most) most = tiles, job->split = i;
    }
    return most;
}

bool rv_run_pass(rv_ctx *cx, const rv_binding *binding, int number) {
    pass_job job = {cx, binding, binding->translation->plan, .stage = number};
    const rv_stage *stage = &job.plan->stages[number];
    double work = 0;
    for (int nest = stage->first_nest; nest < stage->first_nest + stage->nest_count; nest++)
        work += work_of(&job, nest);
    if (work >= NOTICEABLE_WORK && !rv_proceed(cx)) return false;
    int workers = rv_workers(cx, RV_MAX_THREADS, work < 0x1p62 ? (int64_t)work / RV_MAX_THREADS : INT64_MAX);

    rv_frame frame = rv_enter(cx, NULL);
    job.worker_bytes = lay_out_worker(&job, NULL);
    job.memory = rv_scratch(cx, workers, job.worker_bytes);
    for (int i = 0; job.memory && i < workers; i++) lay_out_worker(&job, job.memory + i * job.worker_bytes);
    for (job.nest = stage->first_nest; job.nest < stage->first_nest + stage->nest_count && !rv_failed(cx); job.nest++) {
        int64_t tiles = choose_split(&job, workers);
        if (tiles == 1)
            run_tiles(&job, 0, 1, 0);
        else
            rv_parallel(cx, tiles,
                        (int64_t)(rv_lesser((int64_t)(work_of(&job, job.nest) / (double)tiles), (int64_t)1 << 40)),
                        run_tiles, &job);
    }
    rv_leave(cx, frame, NULL);
    return !rv_failed(cx);
}
