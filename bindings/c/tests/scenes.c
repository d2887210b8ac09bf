// Scene files, and the events of what only they can add.

#include "support.h"

#define HALL "dt = 0.1\n[map]\nwalkable = 'POLYGON((0 0, 10 0, 10 10, 0 10, 0 0))'\n"

static ThrongSimulation *scene(const char *toml, const ThrongLeaf *leaf) {
    ThrongSimulation *simulation;
    write_file("scene.toml", toml);
    OK(throng_create_from_scene("scene.toml", NEW(ThrongSettings, .threads = 1), leaf, leaf != NULL,
                                &simulation));
    return simulation;
}

static void sources_doors_and_exits(void) {
    ThrongSimulation *simulation = scene(
        HALL
        "[[obstacle]]\nname = 'gate'\nbox = [[5, -1], [6, 11]]\ntoggle_at = [2]\n"
        "[[exit]]\nbox = [[9, 9], [10, 10]]\n[[exit]]\nbox = [[9, 0], [10, 3]]\n"
        "[[crowd]]\ncount = 1\narea = [[1, 1], [2, 2]]\nsource = { rate = 2 }\nexits = 'all'\n",
        NULL);
    CHECK(report_of(simulation).dt == 0.1f);
    ThrongObstacleId gate;
    OK(throng_get_obstacle(simulation, "gate", &gate));
    ThrongEvent entered = await(simulation, THRONG_EVENT_KIND_ENTERED);
    ThrongEvent toggled = await(simulation, THRONG_EVENT_KIND_TOGGLED);
    ThrongEvent exited = await(simulation, THRONG_EVENT_KIND_EXITED);
    CHECK(toggled.obstacle == gate && toggled.is_open);
    CHECK(entered.agent != 0 && exited.agent == entered.agent && exited.index == 1 &&
          exited.is_gone);
    OK(throng_destroy(simulation));
}

static uint32_t count_calls(void *user, ThrongActor *actor) {
    (void)actor;
    ++*(int *)user;
    return THRONG_OUTCOME_SUCCESS;
}

static void leaves_objects_and_units(void) {
    int calls = 0;
    write_file("shop.xml", TREE("<Sequence><Greet/><UseObject kind='till'/><Despawn/></Sequence>"));
    ThrongSimulation *simulation =
        scene("ranks = ['squad']\n" HALL "[[object]]\nkind = 'shelf'\nslots = [[1, 1]]\n"
              "[[object]]\nkind = 'till'\nslots = [[5, 5]]\nqueue = [[5, 6], [5, 9]]\n"
              "[[crowd]]\ncount = 2\nunits = [2]\ntree = 'shop.xml'\n",
              NEW(ThrongLeaf, .name = "Greet", .tick = count_calls, .user = &calls));
    ThrongAgentId ids[2];
    size_t count;
    OK(throng_read_ids(simulation, ids, 2, &count));
    OK(throng_despawn(simulation, ids, 1));
    CHECK(await(simulation, THRONG_EVENT_KIND_PROMOTED).agent == ids[1]);
    ThrongEvent used = await(simulation, THRONG_EVENT_KIND_USED);
    CHECK(used.agent == ids[1] && used.index == 1 && calls == 1);
    OK(throng_destroy(simulation));

    FAILS(INVALID_VALUE, "Greet",
          throng_create_from_scene("scene.toml", NEW(ThrongSettings, .threads = 1), NULL, 0,
                                   &simulation));
    FAILS(IO, "absent.toml", throng_create_from_scene("absent.toml", NULL, NULL, 0, &simulation));
}

static void scripts(void) {
    write_file("scene.toml", "scripts = ['scene.lua']\n[[crowd]]\ncount = 0\n");
    write_file("scene.lua",
               "throng.on('step', function()\n"
               "  if throng.agent_count() == 0 then throng.spawn(0, {3, 4}) return end\n"
               "  print('hello', throng.agent_count())\n"
               "  error('oops')\n"
               "end)\n");
    ThrongSimulation *simulation;
    ThrongResult result = throng_create_from_scene("scene.toml", NEW(ThrongSettings, .threads = 1),
                                                   NULL, 0, &simulation);
#ifdef HAS_LUAU
    OK(result);
    NEAR_XY(
        state_of(simulation, await(simulation, THRONG_EVENT_KIND_SCRIPT_SPAWNED).agent).position, 3,
        4, 0);
    CHECK(strcmp(await(simulation, THRONG_EVENT_KIND_PRINTED).text, "hello 1") == 0);
    ThrongEvent failed = await(simulation, THRONG_EVENT_KIND_SCRIPT_FAILED);
    CHECK(failed.count == 1 && failed.agent == 0 && strstr(failed.text, "oops"));
    OK(throng_destroy(simulation));
#else
    FAILS(UNSUPPORTED, "`lua`", result);
#endif
}

int main(void) {
    sources_doors_and_exits();
    leaves_objects_and_units();
    scripts();
}
