// The frame loop, remotes, recordings, notes and traces.

#include "support.h"

static int advance(ThrongFixedStep *clock, ThrongSimulation *simulation, double seconds,
                   ThrongFrame *frame) {
    for (int steps = 0;; steps++, seconds = 0) {
        OK(throng_fixed_step_advance(clock, simulation, seconds, frame));
        if (!frame->has_stepped) {
            return steps;
        }
    }
}

static void fixed_steps(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongAgentId agent = spawn(simulation, crowd_of(simulation, NULL), 0, 0);
    ThrongFixedStep *clock;
    ThrongFrame frame = SIZED(ThrongFrame);
    ThrongVec3 drawn;
    size_t count;
    OK(throng_move_at(simulation, &agent, &(ThrongVec2){1, 0}, 1));
    OK(throng_fixed_step_create(5, &clock));
    FAILS(INVALID_VALUE, "seconds", throng_fixed_step_advance(clock, simulation, NAN, &frame));
    CHECK(advance(clock, simulation, 0.05, &frame) == 0);
    CHECK(advance(clock, simulation, 0.275, &frame) == 3);
    NEAR(frame.blend, 0.25, 1e-3);
    OK(throng_fixed_step_read_positions(clock, simulation, &drawn, 1, &count));
    NEAR(drawn.x, state_of(simulation, agent).position.x - 0.075, 1e-3);
    CHECK(advance(clock, simulation, 0.8, &frame) == 5);
    NEAR(frame.dropped, 0.3, 1e-3);
    OK(throng_fixed_step_destroy(clock));
    OK(throng_destroy(simulation));
}

static void remotes(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongObstacleId door =
        add(simulation, "obstacle = {box = [[4, 8], [6, 10]]}\nmessage_type = {name = 'go'}")
            .obstacles[0];
    ThrongCrowdId crowd = thinkers(simulation, TREE("<Sequence><WaitForMessage type='go'/>"
                                                    "<Script code='n := n + 1'/></Sequence>"));
    ThrongAgentId body = spawn(
        simulation, crowd_of(simulation, NEW(ThrongCrowd, .model = THRONG_MODEL_KINEMATIC)), 8, 2);
    ThrongRemote *remote;
    uint64_t ticket;
    OK(throng_remote_create(simulation, &remote));
    OK(throng_remote_spawn(remote, crowd, NEW(ThrongAgent, .position = AT(2, 2)), &ticket));
    ThrongEvent spawned = await(simulation, THRONG_EVENT_KIND_SPAWNED);
    ThrongAgentId agent = spawned.agent;
    CHECK(ticket != 0 && spawned.ticket == ticket);

    ThrongBool is_open;
    OK(throng_remote_set_open(remote, door, 1));
    OK(throng_remote_move_to(remote, agent, AT(2, 7)));
    OK(throng_remote_drive(remote, body, AT(8, 2.1f)));
    OK(throng_remote_set_value(remote, agent, "n", &NUMBER(0, 4)));
    OK(throng_remote_publish(remote, NEW(ThrongMessage, .type_name = "go")));
    CHECK(state_of(simulation, agent).status == THRONG_STATUS_IDLE);
    run(simulation, 2);
    OK(throng_get_open(simulation, door, &is_open));
    CHECK(is_open && value_of(simulation, agent, "n").number == 5);
    NEAR_XY(state_of(simulation, agent).goal, 2, 7, 0);
    NEAR_XY(state_of(simulation, body).position, 8, 2.1, 1e-4);

    OK(throng_remote_follow(remote, agent, body, 1));
    run(simulation, 1);
    CHECK(state_of(simulation, agent).follows == body);
    OK(throng_remote_move_at(remote, agent, (ThrongVec2){0, 1}));
    run(simulation, 5);
    NEAR_XY(state_of(simulation, agent).velocity, 0, 1, 0.05);
    OK(throng_remote_stop(remote, agent));
    run(simulation, 1);
    CHECK(state_of(simulation, agent).status == THRONG_STATUS_IDLE);
    OK(throng_remote_despawn(remote, agent));
    OK(throng_remote_stop(remote, agent));
    CHECK(await(simulation, THRONG_EVENT_KIND_REJECTED).agent == agent);
    OK(throng_destroy(simulation));
    FAILS(INVALID_VALUE, "simulation", throng_remote_stop(remote, body));
    OK(throng_remote_destroy(remote));
}

static uint32_t obey(void *user, ThrongActor *actor) {
    OK(throng_actor_move_to(actor, AT(*(float *)user, 0)));
    return THRONG_OUTCOME_RUNNING;
}

static void recordings(void) {
    ThrongSimulation *simulation = world(NULL);
    float goal = 9;
    OK(throng_add_leaf(simulation, NEW(ThrongLeaf, .name = "Obey", .tick = obey, .user = &goal)));
    ThrongRecording *made, *loaded, *copied;
    OK(throng_start_recording(simulation));
    spawn(simulation, thinkers(simulation, TREE("<Obey/>")), 0, 0);
    run(simulation, 6);
    OK(throng_finish_recording(simulation, &made));
    uint64_t hash = hash_of(simulation);
    OK(throng_recording_save(made, "walk.recording"));
    OK(throng_recording_load("walk.recording", &loaded));
    size_t count;
    OK(throng_recording_read_bytes(loaded, NULL, 0, &count));
    uint8_t *bytes = malloc(count);
    OK(throng_recording_read_bytes(loaded, bytes, count, &count));
    OK(throng_recording_from_bytes(bytes, count, &copied));
    free(bytes);

    ThrongRecordingInfo info = SIZED(ThrongRecordingInfo);
    ThrongDivergence differs = SIZED(ThrongDivergence);
    OK(throng_recording_get_info(copied, &info));
    CHECK(info.steps == 6);
    SAME(info.version, throng_version());
    OK(throng_replay_step(simulation, copied, 0, &differs));
    CHECK(!differs.is_found && report_of(simulation).tick == 1);
    OK(throng_replay(simulation, copied, &differs));
    CHECK(!differs.is_found && hash_of(simulation) == hash);
    goal = -9;
    OK(throng_replay(simulation, copied, &differs));
    CHECK(differs.is_found && differs.tick == 1 && differs.replayed == hash_of(simulation));
    OK(throng_recording_destroy(made));
    OK(throng_recording_destroy(loaded));
    OK(throng_recording_destroy(copied));
    OK(throng_destroy(simulation));
}

static void notes_and_traces(void) {
    ThrongSimulation *simulation;
    OK(throng_create(NEW(ThrongSettings, .threads = 1, .simd = "baseline"), &simulation));
    SAME(report_of(simulation).simd, "baseline");
    add(simulation, "crowd = {count = 9, goal = 'random'}");
    ThrongSnapshot *plain, *noted;
    const char *text;
    OK(throng_snapshot_create(simulation, &plain));
    OK(throng_snapshot_with_note(plain, "level 2", &noted));

    FAILS(INVALID_VALUE, "no trace", throng_finish_trace(simulation, &text));
    OK(throng_start_trace(simulation));
    run(simulation, 4);
    OK(throng_finish_trace(simulation, &text));
    CHECK(strstr(text, "\"avoid\""));

    uint64_t hash = hash_of(simulation);
    OK(throng_restore(simulation, noted));
    OK(throng_get_note(simulation, &text));
    SAME(text, "level 2");
    run(simulation, 2);
    OK(throng_release_scratch(simulation));
    run(simulation, 2);
    CHECK(hash_of(simulation) == hash);
    OK(throng_snapshot_destroy(plain));
    OK(throng_snapshot_destroy(noted));
    OK(throng_destroy(simulation));
}

int main(void) {
    fixed_steps();
    remotes();
    recordings();
    notes_and_traces();
}
