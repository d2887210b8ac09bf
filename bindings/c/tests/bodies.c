// Components, characters, steering, the level of detail, and further reads.

#include "support.h"

static void components(void) {
    ThrongSimulation *simulation = world(NULL), *other = world(NULL);
    ThrongCrowdId crowd = crowd_of(simulation, NULL);
    ThrongAgentId ids[] = {spawn(simulation, crowd, 0, 0), spawn(simulation, crowd, 0, 1)};
    float read[2];
    size_t count;
    OK(throng_add_component(simulation, "health", 100));
    OK(throng_set_component(simulation, "health", &ids[1], &(float){40}, 1));
    FAILS(INVALID_VALUE, "NaN",
          throng_set_component(simulation, "health", ids, (float[]){1, NAN}, 2));
    FAILS(INVALID_VALUE, "helth", throng_get_component(simulation, "helth", ids, 2, read));
    OK(throng_get_component(simulation, "health", ids, 2, read));
    CHECK(read[0] == 100 && read[1] == 40);

    OK(throng_save(simulation, "hurt.save"));
    OK(throng_add_component(other, "health", 0));
    OK(throng_load(other, "hurt.save"));
    OK(throng_despawn(other, ids, 1));
    OK(throng_read_component(other, "health", read, 2, &count));
    CHECK(count == 1 && read[0] == 40);
    OK(throng_destroy(simulation));
    OK(throng_destroy(other));
}

static void characters(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongAgentId hero = add(simulation, "crowd = [{count = 1, model = 'character'}]").agents[0],
                  listed;
    ThrongCharacter state = SIZED(ThrongCharacter);
    size_t count;
    OK(throng_read_characters(simulation, &listed, 1, &count));
    CHECK(listed == hero);
    OK(throng_control(simulation, hero, NEW(ThrongControls, .heading = {1, 0}, .jumps = 1)));
    run(simulation, 1);
    OK(throng_get_character(simulation, hero, &state));
    CHECK(state.is_controlled && state.movement == THRONG_MOVEMENT_JUMP);
    CHECK(state.position.z > 0 && state.velocity.x > 0);
    CHECK(await(simulation, THRONG_EVENT_KIND_LANDED).speed > 1);
    OK(throng_release_control(simulation, hero));
    OK(throng_get_character(simulation, hero, &state));
    CHECK(!state.is_controlled);
    OK(throng_destroy(simulation));
}

static void steering(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongAgentId hound = spawn(
        simulation, crowd_of(simulation, NEW(ThrongCrowd, .keys = "steering = 'pursue'")), 0, 0);
    ThrongCrowdId herd = crowd_of(simulation, NEW(ThrongCrowd, .model = THRONG_MODEL_SOCIAL_FORCE));
    OK(throng_set_target(simulation, hound, spawn(simulation, herd, 0, 20)));
    run(simulation, 30);
    CHECK(state_of(simulation, hound).position.y > 2);
    uint64_t calm = hash_of(simulation);
    OK(throng_set_panic(simulation, herd, 0.5f));
    CHECK(hash_of(simulation) != calm);
    FAILS(INVALID_VALUE, "panic", throng_set_panic(simulation, herd, 2));
    OK(throng_destroy(simulation));
}

static void reads(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongAgentId ids[] = {
        spawn(simulation, crowd_of(simulation, NULL), 2, 2),
        spawn(simulation, crowd_of(simulation, NEW(ThrongCrowd, .radius = 0.5f)), 8, 2), 0};
    ThrongCrowdId crowds[2];
    ThrongAgentId member;
    ThrongBool alive[3], is_far;
    float radii[2];
    size_t count;
    OK(throng_read_crowds(simulation, crowds, 2, &count));
    OK(throng_read_radii(simulation, radii, 2, &count));
    OK(throng_read_agents_of(simulation, 1, &member, 1, &count));
    OK(throng_get_alive(simulation, ids, 3, alive));
    CHECK(crowds[1] == 1 && radii[1] == 0.5f && member == ids[1] && alive[1] && !alive[2]);

    OK(throng_set_detail(simulation,
                         NEW(ThrongDetail, .keys = "within = 3", .agents = ids, .agent_count = 1)));
    OK(throng_get_far(simulation, ids[0], &is_far));
    CHECK(!is_far);
    OK(throng_get_far(simulation, ids[1], &is_far));
    CHECK(is_far);
    OK(throng_set_detail(simulation, NULL));
    OK(throng_get_far(simulation, ids[1], &is_far));
    CHECK(!is_far);

    OK(throng_follow(simulation, ids, 1, ids[1], 1));
    CHECK(state_of(simulation, ids[0]).follows == ids[1] &&
          !state_of(simulation, ids[0]).is_in_reach);

    ThrongLine bounds[16] = {SIZED(ThrongLine)};
    OK(throng_read_constraint_lines(simulation, spawn(simulation, 0, 2, 3), bounds, COUNT(bounds),
                                    &count));
    CHECK(count > 0 && bounds[0].kind == THRONG_LINE_KIND_CONSTRAINT);

    ThrongVec2 flow;
    member =
        add(simulation, "crowd = {count = 1, goal = [8, 1], model = 'potential_field'}").agents[0];
    run(simulation, 10);
    OK(throng_get_flow(simulation, member, AT(8, 6), &flow));
    NEAR(flow.y, -1, 0.3);
    OK(throng_destroy(simulation));
}

int main(void) {
    components();
    characters();
    steering();
    reads();
}
