// The host's leaves, and what they can do with an actor.

#include "support.h"

typedef struct {
    int starts, ticks, halts;
    ThrongActorState state;
} Walker;

static uint32_t start_walking(void *user, ThrongActor *actor) {
    ((Walker *)user)->starts++;
    ThrongValue goal = SIZED(ThrongValue);
    OK(throng_actor_get_value(actor, "goal", &goal));
    OK(throng_actor_move_to(actor, goal.point));
    FAILS(INVALID_VALUE, "goal", throng_actor_move_to(actor, AT(NAN, 0)));
    return THRONG_OUTCOME_RUNNING;
}

static uint32_t keep_walking(void *user, ThrongActor *actor) {
    Walker *walker = user;
    walker->ticks++;
    OK(throng_actor_get_state(actor, &walker->state));
    return THRONG_OUTCOME_RUNNING;
}

static uint32_t stop_walking(void *user, ThrongActor *actor) {
    ((Walker *)user)->halts++;
    OK(throng_actor_stop(actor));
    return 0;
}

static void an_action_from_start_to_halt(void) {
    ThrongSimulation *simulation = world(NULL);
    Walker walker = {.state = SIZED(ThrongActorState)};
    ThrongLeaf walk = SIZED(ThrongLeaf, .name = "Walk", .start = start_walking,
                            .tick = keep_walking, .halt = stop_walking, .user = &walker,
                            .inputs = &PORT("goal", POINT), .input_count = 1);
    OK(throng_add_leaf(simulation, &walk));
    FAILS(INVALID_VALUE, "Walk", throng_add_leaf(simulation, &walk));
    ThrongCrowdId crowd =
        thinkers(simulation, TREE("<Timeout msec='450'><Walk goal='50;2'/></Timeout>"));
    ThrongAgentId agent = spawn(simulation, crowd, 0, 2);

    run(simulation, 3);
    CHECK(walker.starts == 1 && walker.ticks == 2 && walker.halts == 0);
    CHECK(walker.state.agent == agent && walker.state.sees == 0 && walker.state.tick == 2);
    CHECK(walker.state.status == THRONG_STATUS_MOVING);
    NEAR(walker.state.interval, 0.1, 1e-6);
    NEAR_XY(walker.state.position, 0.28, 2, 0.001);
    NEAR_XY(walker.state.velocity, 1.4, 0, 0.01);

    run(simulation, 3);
    CHECK(walker.halts == 1 && state_of(simulation, agent).status == THRONG_STATUS_IDLE);
    run(simulation, 1);
    OK(throng_despawn(simulation, &agent, 1));
    CHECK(walker.starts == 2 && walker.halts == 2);

    spawn(simulation, crowd, 0, 2);
    run(simulation, 1);
    OK(throng_destroy(simulation));
    CHECK(walker.starts == 3 && walker.halts == 2);
}

static uint32_t give(void *user, ThrongActor *actor) {
    (void)actor;
    return *(uint32_t *)user;
}

// 1 if a leaf that returns `outcome` succeeds, 2 if it fails, 3 if it is skipped, and 0 if it runs.
static float result_of(uint32_t outcome, ThrongBool is_instant) {
    ThrongSimulation *simulation = world(NULL);
    OK(throng_add_leaf(simulation, NEW(ThrongLeaf, .name = "Give", .tick = give, .user = &outcome,
                                       .is_instant = is_instant)));
    ThrongCrowdId crowd =
        thinkers(simulation, TREE("<Sequence><Give _onSuccess='n := 1' _onFailure='n := 2'/>"
                                  "<Script code='n := n ? n : 3'/></Sequence>"));
    ThrongAgentId agent = spawn(simulation, crowd, 0, 0);
    run(simulation, 1);
    float result = value_of(simulation, agent, "n").number;
    OK(throng_destroy(simulation));
    return result;
}

static void outcomes(void) {
    CHECK(result_of(THRONG_OUTCOME_SUCCESS, 0) == 1);
    CHECK(result_of(THRONG_OUTCOME_FAILURE, 0) == 2);
    CHECK(result_of(THRONG_OUTCOME_SKIPPED, 0) == 3);
    CHECK(result_of(THRONG_OUTCOME_RUNNING, 0) == 0);
    CHECK(result_of(THRONG_OUTCOME_RUNNING, 1) == 2);
    CHECK(result_of(99, 0) == 2);
}

static uint32_t choose(void *user, ThrongActor *actor) {
    (void)user;
    ThrongValue first = SIZED(ThrongValue), second = first, third = first;
    OK(throng_actor_get_value(actor, "first", &first));
    OK(throng_actor_get_value(actor, "second", &second));
    OK(throng_actor_get_value(actor, "third", &third));
    CHECK(strcmp(first.text, "tea") == 0 && strcmp(second.text, "milk") == 0);
    CHECK(third.kind == THRONG_VALUE_KIND_NONE);
    OK(throng_actor_set_value(actor, "choice", &first));
    FAILS(INVALID_VALUE, "second", throng_actor_set_value(actor, "second", &first));

    ThrongValue luck = NUMBER(NULL, -1);
    OK(throng_actor_random(actor, &luck.number));
    OK(throng_actor_set_value(actor, "luck", &luck));
    return THRONG_OUTCOME_SUCCESS;
}

static float luck_of_a_chooser(uint64_t seed) {
    ThrongSimulation *simulation;
    OK(throng_create(NEW(ThrongSettings, .seed = seed, .dt = 0.1f, .threads = 1), &simulation));
    const ThrongPort inputs[] = {PORT("first", TEXT), PORT("second", TEXT), PORT("third", TEXT)};
    const ThrongPort outputs[] = {PORT("choice", TEXT), PORT("luck", NUMBER)};
    OK(throng_add_leaf(simulation,
                       NEW(ThrongLeaf, .name = "Choose", .tick = choose, .inputs = inputs,
                           .input_count = 3, .outputs = outputs, .output_count = 2)));
    ThrongCrowdId crowd = thinkers(
        simulation, TREE("<Choose first='tea' second='milk' choice='{drink}' luck='{luck}'/>"));
    ThrongAgentId agent = spawn(simulation, crowd, 0, 0);
    run(simulation, 1);
    CHECK(strcmp(value_of(simulation, agent, "drink").text, "tea") == 0);
    float luck = value_of(simulation, agent, "luck").number;
    OK(throng_destroy(simulation));
    return luck;
}

static void ports_and_chance(void) {
    float luck = luck_of_a_chooser(5);
    CHECK(luck >= 0 && luck < 1 && luck == luck_of_a_chooser(5) && luck != luck_of_a_chooser(6));
}

static uint32_t vanish(void *user, ThrongActor *actor) {
    (void)user;
    OK(throng_actor_despawn(actor));
    return THRONG_OUTCOME_SUCCESS;
}

static void despawning(void) {
    ThrongSimulation *simulation = world(NULL);
    OK(throng_add_leaf(simulation, NEW(ThrongLeaf, .name = "Vanish", .tick = vanish)));
    ThrongAgentId agent = spawn(simulation, thinkers(simulation, TREE("<Vanish/>")), 3, 4);
    ThrongEvent event = await(simulation, THRONG_EVENT_KIND_DESPAWNED);
    CHECK(event.agent == agent && event.is_gone && report_of(simulation).agents == 0);
    NEAR_XY(event.position, 3, 4, 0);
    OK(throng_destroy(simulation));
}

int main(void) {
    an_action_from_start_to_halt();
    outcomes();
    ports_and_chance();
    despawning();
}
