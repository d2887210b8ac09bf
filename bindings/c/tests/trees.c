// Trees and blackboards.

#include "support.h"

static void blackboards(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongBehaviour *tree;
    OK(throng_behaviour_from_xml(TREE("<Sequence><Locate position='{here}' who='{me}'/>"
                                      "<Script code=\"n += 1; last := mood; mood := 'calm'\"/>"
                                      "</Sequence>"),
                                 NULL, &tree));
    const ThrongValue values[] = {NUMBER("n", 5), TEXT("mood", "fâché")};
    ThrongCrowd crowd =
        SIZED(ThrongCrowd, .behaviour = tree, .think_rate = 10, .values = values, .value_count = 2);
    ThrongAgentId agent = spawn(simulation, crowd_of(simulation, &crowd), 3, 4);
    OK(throng_behaviour_destroy(tree));
    CHECK(value_of(simulation, agent, "here").kind == THRONG_VALUE_KIND_NONE);

    run(simulation, 1);
    CHECK(value_of(simulation, agent, "n").number == 6);
    CHECK(value_of(simulation, agent, "me").agent == agent);
    ThrongValue here = value_of(simulation, agent, "here");
    CHECK(here.kind == THRONG_VALUE_KIND_POINT && isnan(here.point.z));
    NEAR_XY(here.point, 3, 4, 0);

    // Each text lasts until the next step, whatever else is read or set.
    ThrongValue last = value_of(simulation, agent, "last"),
                mood = value_of(simulation, agent, "mood");
    OK(throng_set_value(simulation, agent, "mood", &TEXT(NULL, "glad")));
    CHECK(strcmp(value_of(simulation, agent, "mood").text, "glad") == 0);
    CHECK(strcmp(last.text, "fâché") == 0 && strcmp(mood.text, "calm") == 0);

    here.point.y = 9;
    OK(throng_set_value(simulation, agent, "here", &here));
    NEAR_XY(value_of(simulation, agent, "here").point, 3, 9, 0);
    FAILS(INVALID_VALUE, "mod", throng_get_value(simulation, agent, "mod", &here));
    FAILS(INVALID_VALUE, "mood", throng_set_value(simulation, agent, "mood", &NUMBER(NULL, 1)));
    FAILS(INVALID_VALUE, "`kind` is not set",
          throng_set_value(simulation, agent, "n", NEW(ThrongValue)));
    OK(throng_destroy(simulation));
}

#define TWO_TREES(step)                                                       \
    "<root BTCPP_format='4' main_tree_to_execute='Up'>"                       \
    "<BehaviorTree ID='Up'><Script code='n := n + " step "'/></BehaviorTree>" \
    "<BehaviorTree ID='Down'><Script code='n := n - 100'/></BehaviorTree></root>"

static void replacing(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongBehaviour *up, *down;
    write_file("two.xml", TWO_TREES("1"));
    OK(throng_behaviour_load("two.xml", NULL, &up));
    OK(throng_behaviour_load("two.xml", "Down", &down));
    ThrongCrowdId crowd = crowd_of(simulation, NEW(ThrongCrowd, .behaviour = up, .think_rate = 10));
    ThrongAgentId agent = spawn(simulation, crowd, 0, 0);
    run(simulation, 1);

    size_t changed;
    OK(throng_reload_behaviours(simulation, &changed));
    CHECK(changed == 0);
    write_file("two.xml", "<root");
    FAILS(FORMAT, "two.xml", throng_reload_behaviours(simulation, &changed));
    write_file("two.xml", TWO_TREES("10"));
    OK(throng_reload_behaviours(simulation, &changed));
    run(simulation, 1);
    CHECK(changed == 1 && value_of(simulation, agent, "n").number == 11);

    OK(throng_set_behaviour(simulation, crowd, down));
    run(simulation, 1);
    CHECK(value_of(simulation, agent, "n").number == -89);
    OK(throng_destroy(simulation));
    OK(throng_behaviour_destroy(up));
    OK(throng_behaviour_destroy(down));
}

static void faulty_trees(void) {
    ThrongBehaviour *tree;
    FAILS(IO, "absent.xml", throng_behaviour_load("absent.xml", NULL, &tree));
    FAILS(FORMAT, "", throng_behaviour_from_xml("<root", NULL, &tree));
    FAILS(FORMAT, "Sideways", throng_behaviour_from_xml(TWO_TREES("1"), "Sideways", &tree));

    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId crowd;
    OK(throng_behaviour_from_xml(TREE("<Juggle/>"), NULL, &tree));
    FAILS(INVALID_VALUE, "Juggle",
          throng_add_crowd(simulation, NEW(ThrongCrowd, .behaviour = tree), &crowd));
    OK(throng_behaviour_destroy(tree));
    OK(throng_destroy(simulation));
}

static void a_planner_over_budget(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId crowd = thinkers(
        simulation, TREE("<HtnPlanner><Compound name='Again'><Method do='Rest, Again'/></Compound>"
                         "<Task name='Rest'><AlwaysSuccess/></Task></HtnPlanner>"));
    ThrongAgentId first = spawn(simulation, crowd, 0, 0);
    spawn(simulation, crowd, 5, 0);
    ThrongEvent event = await(simulation, THRONG_EVENT_KIND_OVER_BUDGET);
    CHECK(event.agent == first && event.count == 2 && strstr(event.text, "max_steps"));
    OK(throng_destroy(simulation));
}

int main(void) {
    blackboards();
    replacing();
    faulty_trees();
    a_planner_over_budget();
}
