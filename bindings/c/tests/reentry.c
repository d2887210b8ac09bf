// Calls into the library from within its callbacks.

#include "support.h"

static ThrongSimulation *own, *other;
static ThrongSnapshot *snapshot;
static ThrongSubscription *subscription;
static ThrongMap *map;
static int calls;

static void try_all(void) {
    uint64_t hash;
    ThrongSnapshot *another;
    FAILS(BUSY, "another call", throng_step(own));
    FAILS(BUSY, "another call", throng_get_hash(own, &hash));
    FAILS(BUSY, "another call", throng_scatter(own, 0, NULL, 1, NULL));
    FAILS(BUSY, "another call", throng_snapshot_create(own, &another));
    FAILS(BUSY, "another call", throng_restore(own, snapshot));
    FAILS(BUSY, "another call", throng_destroy(own));

    ThrongSpot spot = SIZED(ThrongSpot);
    OK(throng_map_ground(map, AT(1, 1), &spot));
    CHECK(spot.is_found);
    OK(throng_step(other));
    calls++;
}

static uint32_t act(void *user, ThrongActor *actor) {
    (void)user, (void)actor;
    try_all();
    return THRONG_OUTCOME_RUNNING;
}

static void handle_once(void *user, ThrongAgentId sender, ThrongAgentId recipient,
                        const ThrongDelivery *delivery) {
    (void)sender, (void)recipient;
    try_all();
    OK(throng_subscription_destroy(subscription));
    free(user);
    OK(throng_delivery_get_value(delivery, "none", NEW(ThrongValue)));
}

static void schedule(void *user, const ThrongJob *job, uint32_t tasks) {
    (void)user;
    try_all();
    while (tasks-- > 0) {
        OK(throng_job_run(job, tasks));
    }
}

static void from_actions(void) {
    own = world(NULL);
    OK(throng_add_leaf(own, NEW(ThrongLeaf, .name = "Act", .tick = act, .halt = act)));
    ThrongAgentId agent = spawn(own, thinkers(own, TREE("<Act/>")), 0, 0);
    run(own, 2);
    OK(throng_despawn(own, &agent, 1));
    CHECK(calls == 3 && report_of(own).tick == 2 && report_of(other).tick == 3);
    OK(throng_destroy(own));
}

static void from_a_handler_that_ends_itself(void) {
    own = world(NULL), calls = 0;
    OK(throng_add_message_type(own, NEW(ThrongMessageType, .name = "ping")));
    OK(throng_subscribe(own, "ping", 0, handle_once, malloc(1), &subscription));
    for (int step = 0; step < 2; step++) {
        OK(throng_publish(own, NEW(ThrongMessage, .type_name = "ping")));
        OK(throng_publish(own, NEW(ThrongMessage, .type_name = "ping")));
        run(own, 1);
    }
    CHECK(calls == 1);
    OK(throng_destroy(own));
}

static void from_the_scheduler(void) {
    calls = 0;
    OK(throng_create(NEW(ThrongSettings, .scheduler = schedule, .threads = 2), &own));
    OK(throng_scatter(own, crowd_of(own, NULL), NULL, 2500, NULL));
    run(own, 1);
    CHECK(calls > 0 && report_of(own).agents == 2500);
    OK(throng_destroy(own));
}

int main(void) {
    other = world(NULL);
    map = map_of(ROOMS);
    OK(throng_snapshot_create(other, &snapshot));
    from_actions();
    from_a_handler_that_ends_itself();
    from_the_scheduler();
    OK(throng_snapshot_destroy(snapshot));
    OK(throng_map_destroy(map));
    OK(throng_destroy(other));
}
