// The host's scheduler, the built-in pool, and calls from other threads.

#include <pthread.h>
#include <stdatomic.h>

#include "support.h"

enum { THREADS = 3, AGENTS = 2500 };

typedef struct {
    const ThrongJob *job;
    uint32_t task;
} Task;

static void *run_task(void *argument) {
    Task *task = argument;
    OK(throng_job_run(task->job, task->task));
    return NULL;
}

static void on_pthreads(void *user, const ThrongJob *job, uint32_t count) {
    ++*(int *)user;
    CHECK(count <= THREADS);
    FAILS(INVALID_VALUE, "`task`", throng_job_run(job, count));
    pthread_t threads[THREADS];
    Task tasks[THREADS];
    for (uint32_t i = 0; i < count; i++) {
        tasks[i] = (Task){job, i};
        CHECK(pthread_create(&threads[i], NULL, run_task, &tasks[i]) == 0);
    }
    for (uint32_t i = 0; i < count; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
    }
}

static void backward(void *user, const ThrongJob *job, uint32_t count) {
    (void)user;
    while (count-- > 0) {
        OK(throng_job_run(job, count));
    }
}

static uint32_t roam(void *user, ThrongActor *actor) {
    ++*(atomic_int *)user;
    ThrongVec3 goal = {0};
    OK(throng_actor_random(actor, &goal.x));
    OK(throng_actor_move_to(actor, goal));
    return THRONG_OUTCOME_SUCCESS;
}

static uint64_t hash_with(ThrongSettings *settings) {
    ThrongSimulation *simulation;
    atomic_int calls = 0;
    settings->dt = 0.1f;
    OK(throng_create(settings, &simulation));
    CHECK(report_of(simulation).threads == settings->threads);
    OK(throng_add_leaf(simulation, NEW(ThrongLeaf, .name = "Roam", .tick = roam, .user = &calls)));
    OK(throng_scatter(simulation, thinkers(simulation, TREE("<Roam/>")), NULL, AGENTS, NULL));
    run(simulation, 3);
    CHECK(calls == 3 * AGENTS);
    uint64_t hash = hash_of(simulation);
    OK(throng_destroy(simulation));
    return hash;
}

static void all_give_one_hash(void) {
    int jobs = 0;
    uint64_t hash = hash_with(NEW(ThrongSettings, .threads = THREADS));
    CHECK(hash == hash_with(NEW(ThrongSettings, .threads = THREADS, .scheduler = on_pthreads,
                                .user = &jobs)));
    CHECK(jobs >= 3);
    CHECK(hash == hash_with(NEW(ThrongSettings, .threads = THREADS, .scheduler = backward)));
    CHECK(hash == hash_with(NEW(ThrongSettings, .threads = 1)));

    ThrongSimulation *simulation;
    FAILS(INVALID_VALUE, "`threads`",
          throng_create(NEW(ThrongSettings, .scheduler = backward), &simulation));
}

static void *find_it_busy(void *simulation) {
    CHECK(*throng_last_error() == 0);
    FAILS(BUSY, "another call", throng_step(simulation));
    return NULL;
}

static void *step_once(void *simulation) {
    OK(throng_step(simulation));
    return NULL;
}

static void on_another_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static uint32_t call_from_elsewhere(void *simulation, ThrongActor *actor) {
    (void)actor;
    on_another_thread(find_it_busy, simulation);
    return THRONG_OUTCOME_SUCCESS;
}

static void one_call_at_a_time(void) {
    ThrongSimulation *simulation = world(NULL);
    OK(throng_add_leaf(simulation, NEW(ThrongLeaf, .name = "Call", .tick = call_from_elsewhere,
                                       .user = simulation)));
    spawn(simulation, thinkers(simulation, TREE("<Call/>")), 0, 0);
    FAILS(INVALID_VALUE, "`job` is null", throng_job_run(NULL, 0));
    on_another_thread(step_once, simulation);
    CHECK(report_of(simulation).tick == 1 && strcmp(throng_last_error(), "`job` is null") == 0);
    OK(throng_destroy(simulation));
}

int main(void) {
    all_give_one_hash();
    one_call_at_a_time();
}
