/* The caller posts a job and works on it too. Everyone claims ranges from one counter, so a slow or sleeping worker
 * delays nobody, and a thread that cannot be started only makes the crew smaller. */
#include "base/threads.h"
#include "base/os.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    COST_PER_WORKER = 1 << 17, /* less than this does not repay waking a thread */
    COST_PER_RANGE = 1 << 25,  /* keeps an interrupt from waiting long */
    RANGES_PER_WORKER = 8,
    SPINS = 1 << 16 /* some tens of microseconds: jobs often come back to back, and a sleep costs more */
};

typedef struct posting {
    rv_task *task;
    void *job;
    int64_t count, range;
    int workers, joined;
    _Atomic int64_t next;
} posting;

struct rv_crew {
    int64_t process; /* a forked child has none of the threads */
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    posting *open;
    atomic_uint generation;
    atomic_int busy;
    bool dismissed;
    int size;
    pthread_t threads[RV_MAX_THREADS];
};

static bool run_range(posting *post, int worker) {
    int64_t begin = atomic_fetch_add(&post->next, post->range);
    if (begin >= post->count) return false;
    post->task(post->job, begin, rv_lesser(begin + post->range, post->count), worker);
    return true;
}

static void *serve(void *argument) {
    struct rv_crew *crew = argument;
    for (unsigned seen = 0;;) {
        for (int i = 0; i < SPINS && atomic_load_explicit(&crew->generation, memory_order_relaxed) == seen;) i++;
        pthread_mutex_lock(&crew->lock);
        while (crew->generation == seen) pthread_cond_wait(&crew->posted, &crew->lock);
        seen = crew->generation;
        bool dismissed = crew->dismissed;
        posting *post = crew->open && crew->open->joined < crew->open->workers ? crew->open : NULL;
        int worker = post ? post->joined++ : 0;
        crew->busy += post != NULL;
        pthread_mutex_unlock(&crew->lock);
        if (dismissed) return NULL;
        if (!post) continue;

        while (run_range(post, worker)) continue;
        pthread_mutex_lock(&crew->lock);
        if (--crew->busy == 0) pthread_cond_signal(&crew->finished);
        pthread_mutex_unlock(&crew->lock);
    }
}

static struct rv_crew *gather_crew(rv_ctx *cx, int workers) {
    if (cx->crew && cx->crew->process != rv_os_process()) rv_crew_dismiss(cx);
    if (!cx->crew) {
        cx->crew = rv_allocate(cx, sizeof(struct rv_crew));
        if (!cx->crew) return NULL;
        *cx->crew = (struct rv_crew){.process = rv_os_process(),
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .posted = PTHREAD_COND_INITIALIZER,
                                     .finished = PTHREAD_COND_INITIALIZER};
    }
    struct rv_crew *crew = cx->crew;
    while (crew->size < workers - 1 && rv_os_start_worker(&crew->threads[crew->size], serve, crew)) crew->size++;
    return crew;
}

static void announce(struct rv_crew *crew, posting *post) {
    pthread_mutex_lock(&crew->lock);
    crew->open = post;
    crew->dismissed = !post;
    crew->generation++;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->posted);
}

static void await_crew(struct rv_crew *crew) {
    for (int i = 0; i < SPINS && atomic_load_explicit(&crew->busy, memory_order_relaxed);) i++;
    pthread_mutex_lock(&crew->lock);
    crew->open = NULL;
    while (crew->busy) pthread_cond_wait(&crew->finished, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

void rv_crew_dismiss(rv_ctx *cx) {
    struct rv_crew *crew = cx->crew;
    if (!crew) return;
    if (crew->process == rv_os_process()) {
        announce(crew, NULL);
        for (int i = 0; i < crew->size; i++) pthread_join(crew->threads[i], NULL);
        pthread_cond_destroy(&crew->posted);
        pthread_cond_destroy(&crew->finished);
        pthread_mutex_destroy(&crew->lock);
    }
    rv_pool_give(NULL, crew);
    cx->crew = NULL;
}

int rv_workers(const rv_ctx *cx, int64_t count, int64_t cost) {
    double useful = (double)count * (double)cost / COST_PER_WORKER;
    if (!cx || useful < 2) return 1;
    return (int)rv_lesser(useful < cx->threads ? (int)useful : cx->threads, count);
}

bool rv_parallel(rv_ctx *cx, int64_t count, int64_t cost, rv_task *task, void *job) {
    if (rv_failed(cx)) return false;
    if ((double)count * (double)cost < 2 * COST_PER_WORKER) {
        if (count > 0) task(job, 0, count, 0);
        return true;
    }
    if (!rv_proceed(cx)) return false; /* before any worker has written */
    posting post = {task, job, count, rv_divide_up(COST_PER_RANGE, cost), rv_workers(cx, count, cost), 1, 0};
    struct rv_crew *crew = post.workers > 1 ? gather_crew(cx, post.workers) : NULL;
    if (crew) {
        post.range = rv_lesser(post.range, rv_divide_up(count, post.workers * RANGES_PER_WORKER));
        announce(crew, &post);
    }
    while (!rv_failed(cx) && run_range(&post, 0) && rv_proceed(cx)) continue;
    atomic_store(&post.next, count);
    if (crew) await_crew(crew);
    return !rv_failed(cx);
}
