// Changing living agents, asking who is where, fog of war and animation.

#include "support.h"

static void changes(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId orcs = crowd_of(simulation, NULL),
                  thralls = crowd_of(simulation, NEW(ThrongCrowd, .team = 5));
    ThrongAgentId ids[] = {spawn(simulation, orcs, 0, 0), spawn(simulation, orcs, 0, 9)};
    float speeds[2];
    uint32_t teams[2];
    size_t count;
    OK(throng_set_attribute(simulation, "speed", ids, (float[]){0.5f, 3}, 2));
    FAILS(INVALID_VALUE, "speed",
          throng_set_attribute(simulation, "speed", ids, (float[]){1, NAN}, 2));
    FAILS(STALE_ID, "",
          throng_set_attribute(simulation, "speed", (ThrongAgentId[]){ids[0], 0}, (float[]){1, 1},
                               2));
    OK(throng_read_speeds(simulation, speeds, 2, &count));
    CHECK(speeds[0] == 0.5f && speeds[1] == 3);

    OK(throng_apply_impulse(simulation, ids, &(ThrongVec2){4, 0}, 1, 4));
    NEAR_XY(state_of(simulation, ids[0]).knockback, 4, 0, 0);
    run(simulation, 15);
    NEAR_XY(state_of(simulation, ids[0]).position, 4 * 4 / (2 * 4.0), 0, 0.25);
    OK(throng_transfer(simulation, &ids[1], 1, thralls));
    OK(throng_read_teams(simulation, teams, 2, &count));
    CHECK(teams[0] == 0 && teams[1] == 5 && isnan(state_of(simulation, ids[1]).sight_range));

    ThrongRemote *remote;
    OK(throng_remote_create(simulation, &remote));
    OK(throng_remote_transfer(remote, ids[0], thralls));
    OK(throng_remote_set_attribute(remote, "priority", ids[0], 3));
    OK(throng_remote_apply_impulse(remote, ids[0], (ThrongVec2){0, 5}, 0));
    run(simulation, 1);
    ThrongAgentState state = state_of(simulation, ids[0]);
    CHECK(state.crowd == thralls && state.priority == 3 && state.knockback.y > 0);
    OK(throng_remote_destroy(remote));
    OK(throng_destroy(simulation));
}

static void queries(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongCrowdId reds = crowd_of(simulation, NULL),
                  blues = crowd_of(simulation, NEW(ThrongCrowd, .team = 1));
    ThrongAgentId a = spawn(simulation, reds, 1, 2), b = spawn(simulation, blues, 3, 2),
                  c = spawn(simulation, reds, 7, 2), d = spawn(simulation, blues, 1, 7);
    const ThrongQuery asked[] = {
        SIZED(ThrongQuery, .from = AT(3, 2), .radius = 4.5f),
        SIZED(ThrongQuery, .from = AT(3, 2), .radius = 4.5f, .in_sight = 1, .ignored = b),
        SIZED(ThrongQuery, .from = AT(9, 9), .radius = 1),
        SIZED(ThrongQuery, .shape = THRONG_SHAPE_NEAREST, .from = AT(1, 9), .limit = 1, .teams = 1),
        SIZED(ThrongQuery, .shape = THRONG_SHAPE_BOX, .from = AT(0, 0), .to = AT(2, 8)),
        SIZED(ThrongQuery, .shape = THRONG_SHAPE_CONE, .from = AT(1, 3), .to = AT(0, 1),
              .angle = 90, .radius = 9),
        SIZED(ThrongQuery, .shape = THRONG_SHAPE_SWEEP, .from = AT(9, 2), .to = AT(2, 2)),
    };
    const ThrongAgentId agents[] = {b, a, c, a, a, a, d, d, c, b};
    const size_t offsets[] = {0, 3, 4, 4, 5, 7, 8, 10};
    ThrongHits hits = SIZED(ThrongHits);
    OK(throng_query(simulation, asked, COUNT(asked), &hits));
    CHECK(hits.count == COUNT(agents) && memcmp(hits.agents, agents, sizeof agents) == 0);
    CHECK(memcmp(hits.offsets, offsets, sizeof offsets) == 0);
    NEAR(hits.distances[2], 4, 1e-5);
    NEAR(hits.distances[8], 1.75, 1e-5);
    FAILS(INVALID_VALUE, "radius",
          throng_query(simulation, NEW(ThrongQuery, .radius = NAN), 1, &hits));
    OK(throng_query(simulation, NULL, 0, &hits));
    CHECK(hits.count == 0 && hits.offsets[0] == 0);
    OK(throng_destroy(simulation));
}

static void fog(void) {
    ThrongSimulation *simulation = world(ROOMS);
    add(simulation, "influence = {name = 'fog', fog = 2, cell_size = 1}");
    spawn(simulation,
          crowd_of(simulation, NEW(ThrongCrowd, .team = 2, .sight_range = 9, .sight_angle = 360)),
          2, 2);
    run(simulation, 2);
    ThrongLayer grid = SIZED(ThrongLayer);
    OK(throng_get_layer(simulation, "fog", &grid));
    CHECK(grid.is_fog && grid.team == 2 && grid.cell_size == 1 && grid.columns >= 10);
    float strip[7];
    uint32_t column = 2 - grid.origin.x, row = 2 - grid.origin.y;
    OK(throng_get_layer_cells(simulation, "fog", column, row, 7, 1, NAN, strip));
    CHECK(strip[0] == 1 && strip[6] == 0);
    FAILS(INVALID_VALUE, "columns",
          throng_get_layer_cells(simulation, "fog", UINT32_MAX, 0, 7, 1, NAN, strip));
    OK(throng_destroy(simulation));
}

static void animation(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId crowd = crowd_of(simulation, NEW(ThrongCrowd, .keys = "stride = 10"));
    ThrongAgentId agent = spawn(simulation, crowd, 0, 0);
    ThrongFixedStep *clock;
    ThrongFrame frame = SIZED(ThrongFrame);
    OK(throng_set_animator(simulation, crowd, TREE("<PlayClip clip='wave' msec='10000'/>")));
    OK(throng_move_at(simulation, &agent, &(ThrongVec2){0, 1}, 1));
    run(simulation, 20);
    OK(throng_fixed_step_create(0, &clock));
    OK(throng_fixed_step_advance(clock, simulation, 0.15, &frame));

    ThrongPose now = SIZED(ThrongPose), own = now, drawn = now;
    const char *clip;
    size_t count;
    OK(throng_read_clips(simulation, crowd, &clip, 1, &count));
    SAME(clip, "wave");
    OK(throng_read_poses(simulation, &now, 1, &count));
    OK(throng_get_pose(simulation, agent, &own));
    OK(throng_fixed_step_read_poses(clock, simulation, &drawn, 1, &count));
    CHECK(now.clip_count == 1 && now.weights[0] == 1 && own.times[0] == now.times[0]);
    NEAR(now.times[0] - drawn.times[0], 0.005, 1e-4);

    float phase, drawn_phase, progress, drawn_progress;
    ThrongVec2 wanted, facing;
    OK(throng_read_gait_phases(simulation, &phase, 1, &count));
    OK(throng_fixed_step_read_gait_phases(clock, simulation, &drawn_phase, 1, &count));
    NEAR(phase - drawn_phase, 0.005, 1e-4);
    OK(throng_read_link_progress(simulation, &progress, 1, &count));
    OK(throng_fixed_step_read_link_progress(clock, simulation, &drawn_progress, 1, &count));
    CHECK(progress == -1 && drawn_progress == -1);
    OK(throng_read_preferred_velocities(simulation, &wanted, 1, &count));
    OK(throng_fixed_step_read_facings(clock, simulation, &facing, 1, &count));
    NEAR_XY(wanted, 0, 1, 1e-3);
    NEAR_XY(facing, 0, 1, 0.01);
    OK(throng_fixed_step_destroy(clock));
    OK(throng_destroy(simulation));
}

// Converts the weakest enemy within 5 m, knocks it back, and slows itself.
static uint32_t bite(void *user, ThrongActor *actor) {
    ThrongActorState me = SIZED(ThrongActorState);
    ThrongHits hits = SIZED(ThrongHits);
    ThrongBody body = SIZED(ThrongBody);
    ThrongValue health = SIZED(ThrongValue);
    ThrongAgentId weakest = 0;
    float least = INFINITY, bites;
    OK(throng_actor_get_state(actor, &me));
    OK(throng_actor_query(actor, NEW(ThrongQuery, .from = me.position, .radius = 5, .teams = 2),
                          &hits));
    for (size_t i = 0; i < hits.count; i++) {
        OK(throng_actor_get_value_of(actor, hits.agents[i], "health", &health));
        weakest = health.number < least ? hits.agents[i] : weakest;
        least = fminf(least, health.number);
    }
    FAILS(INVALID_VALUE, "`bites`", throng_actor_get_value_of(actor, weakest, "bites", &health));
    OK(throng_actor_get_body(actor, weakest, &body));
    OK(throng_actor_transfer(actor, weakest, *(ThrongCrowdId *)user));
    OK(throng_actor_apply_impulse(actor, weakest, (ThrongVec2){body.position.x, body.position.y},
                                  0));
    OK(throng_actor_set_attribute(actor, "speed", me.agent, 0.5f));
    OK(throng_actor_get_component(actor, "bites", &bites));
    OK(throng_actor_set_component(actor, "bites", bites + 1));
    return THRONG_OUTCOME_SUCCESS;
}

static void a_leaf_reads_and_changes_others(void) {
    ThrongSimulation *simulation;
    ThrongCrowdId thralls = 1;
    ThrongAgentId zombie;
    size_t count;
    write_file("bite.xml",
               TREE("<Sequence><Bite/><Script code='health -= 1; rage += 2'/></Sequence>"));
    write_file("zombie.csv", "x,y\n0,0\n");
    OK(throng_create_from_toml(
        "dt = 0.2\ncrowd = {agents = 'zombie.csv', tree = 'bite.xml', blackboard = {rage = 0}}",
        NULL,
        NEW(ThrongSettings, .threads = 1, .key_components = &NUMBER("health", 100),
            .key_component_count = 1),
        NEW(ThrongLeaf, .name = "Bite", .tick = bite, .user = &thralls,
            .other_keys = (const char *[]){"health"}, .other_key_count = 1),
        1, &simulation));
    OK(throng_read_ids(simulation, &zombie, 1, &count));
    FAILS(INVALID_VALUE, "rage", throng_add_key_component(simulation, "rage", 0));
    OK(throng_add_key_component(simulation, "bites", 0));
    CHECK(crowd_of(simulation, NULL) == thralls);
    ThrongCrowdId people = crowd_of(simulation, NEW(ThrongCrowd, .team = 1));
    ThrongAgentId ids[] = {spawn(simulation, people, 2, 0), spawn(simulation, people, 0, 4),
                           spawn(simulation, people, 9, 0)};
    OK(throng_set_component(simulation, "health", ids, (float[]){50, 30, 10}, 3));
    run(simulation, 1);
    float bites, health;
    OK(throng_get_component(simulation, "bites", &zombie, 1, &bites));
    OK(throng_get_component(simulation, "health", &zombie, 1, &health));
    CHECK(bites == 1 && health == 99 && state_of(simulation, zombie).speed == 0.5f);
    CHECK(state_of(simulation, ids[0]).crowd == people &&
          state_of(simulation, ids[1]).crowd == thralls);
    NEAR_XY(state_of(simulation, ids[1]).knockback, 0, 4, 0);
    OK(throng_destroy(simulation));
}

int main(void) {
    a_leaf_reads_and_changes_others();
    changes();
    queries();
    fog();
    animation();
}
