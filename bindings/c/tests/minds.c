// Looking into trees, scripts, and learned policies.

#include "support.h"

static void blackboards(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId crowd = thinkers(simulation, TREE("<Script code='fear := 0'/>"));
    ThrongAgentId ids[] = {spawn(simulation, crowd, 0, 0), spawn(simulation, crowd, 0, 1)};
    ThrongValue entry = SIZED(ThrongValue);
    float fear[2];
    size_t count;
    OK(throng_set_values(simulation, ids, "fear", (ThrongValue[]){NUMBER(0, 1), NUMBER(0, 2)}, 2));
    FAILS(INVALID_VALUE, "fear",
          throng_set_values(simulation, ids, "fear", (ThrongValue[]){NUMBER(0, 7), NUMBER(0, NAN)},
                            2));
    OK(throng_get_numbers(simulation, ids, "fear", 2, fear));
    CHECK(fear[0] == 1 && fear[1] == 2);
    OK(throng_read_blackboard(simulation, ids[1], &entry, 1, &count));
    SAME(entry.name, "fear");
    CHECK(entry.number == 2);
    OK(throng_destroy(simulation));
}

static void traces(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId crowd = thinkers(
        simulation,
        TREE("<Sequence><AssertFacts facts='saw(3)'/><Sleep msec='9000'/>"
             "<RuleSystem><Rule when='saw(?n)' retract='saw(?n)'/></RuleSystem></Sequence>"));
    ThrongAgentId agent = spawn(simulation, crowd, 0, 0);
    ThrongNode nodes[8] = {SIZED(ThrongNode)};
    ThrongVisit visits[8] = {SIZED(ThrongVisit)};
    uint32_t running[8];
    size_t count;
    OK(throng_read_nodes(simulation, crowd, nodes, 8, &count));
    SAME(nodes[2].node_type, "Sleep");
    SAME(nodes[2].attributes, "msec=9000\n");
    FAILS(INVALID_VALUE, "watch", throng_read_visits(simulation, agent, visits, 8, &count));
    OK(throng_watch(simulation, agent, 1));
    run(simulation, 1);
    OK(throng_read_visits(simulation, agent, visits, 8, &count));
    CHECK(count == 3 && visits[1].outcome == THRONG_OUTCOME_SUCCESS);
    CHECK(visits[2].node == 2 && visits[2].outcome == THRONG_OUTCOME_RUNNING);
    OK(throng_read_running_nodes(simulation, agent, running, 8, &count));
    CHECK(count == 2 && running[1] == 2);

    ThrongFact fact = SIZED(ThrongFact);
    ThrongValue argument = SIZED(ThrongValue);
    OK(throng_read_facts(simulation, agent, &fact, 1, &count));
    SAME(fact.relation, "saw");
    OK(throng_read_fact_arguments(simulation, agent, 0, &argument, 1, &count));
    CHECK(fact.argument_count == 1 && argument.number == 3);
    FAILS(INVALID_VALUE, "1 facts",
          throng_read_fact_arguments(simulation, agent, 1, &argument, 1, &count));

    ThrongBehaviour *own, *strange;
    const char *xml;
    OK(throng_behaviour_from_crowd(simulation, crowd, &own));
    OK(throng_behaviour_from_xml(TREE("<Juggle/>"), NULL, &strange));
    OK(throng_check_behaviour(simulation, crowd, own));
    CHECK(throng_check_behaviour(simulation, crowd, strange) &&
          strstr(throng_last_error(), "Juggle"));
    OK(throng_behaviour_destroy(own));
    OK(throng_behaviour_destroy(strange));
    OK(throng_get_palette(simulation, &xml));
    CHECK(strstr(xml, "\"MoveTo\""));
    OK(throng_destroy(simulation));

    ThrongCrowdId learner;
    OK(throng_create_from_scene(REPOSITORY "/docs/examples/deciders/duel.toml",
                                NEW(ThrongSettings, .threads = 1), NULL, 0, &simulation));
    OK(throng_read_learners(simulation, &learner, 1, &count));
    OK(throng_get_learnt_tree(simulation, learner, &xml));
    CHECK(strstr(xml, "ReactiveFallback") && !strstr(xml, "LearningSelector"));
    OK(throng_destroy(simulation));
}

static uint32_t look(void *user, ThrongActor *actor) {
    ThrongMap *map;
    ThrongBool walkable;
    OK(throng_map_from_actor(actor, &map));
    OK(throng_map_walkable(map, &AT(5, 2), 1, &walkable));
    OK(throng_map_destroy(map));
    OK(throng_actor_get_state(actor, user));
    return walkable;
}

static void an_actor_knows_the_map_and_where_it_saw_whom(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongActorState state = SIZED(ThrongActorState);
    OK(throng_add_leaf(simulation, NEW(ThrongLeaf, .name = "Look", .tick = look, .user = &state)));
    write_file("look.xml", TREE("<Look/>"));
    spawn(simulation,
          crowd_of(simulation, NEW(ThrongCrowd, .keys = "tree = 'look.xml'\nsight = {}")), 1, 2);
    spawn(simulation, crowd_of(simulation, NULL), 3, 2);
    run(simulation, 6);
    NEAR_XY(state.sees_at, 3, 2, 0);
    OK(throng_destroy(simulation));
}

#define COUNTER(by)                                                                           \
    "throng.on('step', function() throng.set_scene_value('n', throng.scene_value('n') + " #by \
    ") end)"

static void scripts(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongValue value = SIZED(ThrongValue);
    OK(throng_set_scene_truth(simulation, "is_day", 1));
    OK(throng_set_scene_value(simulation, "n", &NUMBER(0, 5)));
    OK(throng_get_scene_value(simulation, "is_day", &value));
    CHECK(value.number == 1);
    write_file("count.lua", COUNTER(1));
    ThrongResult result = throng_add_script(simulation, NEW(ThrongScript, .name = "count.lua"));
#ifdef HAS_LUAU
    const char *name;
    size_t count;
    OK(result);
    run(simulation, 1);
    write_file("count.lua", COUNTER(10));
    OK(throng_reload_scripts(simulation, &count));
    run(simulation, 1);
    OK(throng_read_names(simulation, THRONG_NAMES_SCRIPTS, &name, 1, &count));
    OK(throng_set_script(simulation, NEW(ThrongScript, .name = name, .text = COUNTER(100))));
    run(simulation, 1);
    OK(throng_get_scene_value(simulation, "n", &value));
    CHECK(value.number == 116);
#else
    size_t count;
    FAILS(UNSUPPORTED, "`lua`", result);
    FAILS(UNSUPPORTED, "`lua`",
          throng_set_script(simulation, NEW(ThrongScript, .name = "count.lua")));
    OK(throng_reload_scripts(simulation, &count));
#endif
    OK(throng_destroy(simulation));
}

static void policies(void) {
    ThrongSimulation *simulation = world(NULL);
    const char *keys = "frame = 'goal'\ngoal = {range = 30}\nneighbours = {count = 1, range = 3}";
    size_t count;
    uint8_t *bytes =
        read_file(REPOSITORY "/bench-scenes/tests/determinism/fixtures/ahead.onnx", &count);
    FAILS(INVALID_VALUE, "",
          throng_add_policy(simulation, "ahead", "velocity = true", bytes, count));
    OK(throng_add_policy(simulation, "ahead", keys, bytes, count));
    free(bytes);
    crowd_of(simulation, NEW(ThrongCrowd, .keys = "policy = 'ahead'"));

    ThrongAgentId agent =
        spawn(simulation, crowd_of(simulation, NEW(ThrongCrowd, .speed = 2)), 0, 0);
    ThrongObservers *own = NEW(ThrongObservers, .keys = "frame = 'goal'\nvelocity = true",
                               .agents = &agent, .agent_count = 1, .goals = &(ThrongVec2){0, 9});
    ThrongVec2 action;
    float row[2];
    OK(throng_get_actions(simulation, own, &(ThrongVec2){0, 1}, &action));
    NEAR_XY(action, 0.5, 0, 1e-5);
    OK(throng_act(simulation, own, &action));
    run(simulation, 10);
    NEAR_XY(state_of(simulation, agent).velocity, 0, 1, 1e-3);
    OK(throng_read_observations(simulation, own, row, 2, &count));
    NEAR(row[0], 0.5, 1e-3);
    OK(throng_destroy(simulation));
}

int main(void) {
    blackboards();
    traces();
    an_actor_knows_the_map_and_where_it_saw_whom();
    scripts();
    policies();
}
