// Groups, units and smart objects.

#include "support.h"

static void groups(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongCrowdId crowd = crowd_of(simulation, NULL);
    ThrongAgentId ids[] = {spawn(simulation, crowd, 0, 0), spawn(simulation, crowd, 0, 1)}, read[2];
    ThrongGroupId group;
    size_t count;
    FAILS(INVALID_VALUE, "wedge", throng_form_group(simulation, ids, 2, "wege", 0, &group));
    OK(throng_form_group(simulation, ids, 2, "line", 0, &group));
    OK(throng_read_group(simulation, group, read, 2, &count));
    CHECK(count == 2 && read[0] == ids[0] && state_of(simulation, ids[1]).group == group);
    OK(throng_set_formation(simulation, group, "column", 3));
    OK(throng_move_to(simulation, ids, &AT(20, 0), 1));
    run(simulation, 250);
    NEAR_XY(state_of(simulation, ids[1]).position, 17, 0, 0.7);
    OK(throng_disband(simulation, group));
    CHECK(state_of(simulation, ids[1]).group == 0);
    FAILS(STALE_ID, "group", throng_disband(simulation, group));
    OK(throng_destroy(simulation));
}

static void units(void) {
    ThrongSimulation *simulation = world(NULL);
    const ThrongAgentId *ids =
        add(simulation, "ranks = ['squad', 'platoon']\ncrowd = {count = 5}").agents;
    uint32_t squads[2], platoon, chain[2];
    size_t count;
    OK(throng_form_unit(simulation, ids, 2, &squads[0]));
    OK(throng_form_unit(simulation, ids + 2, 3, &squads[1]));
    OK(throng_join_units(simulation, squads, 2, &platoon));
    OK(throng_read_units_of(simulation, ids[4], chain, 2, &count));
    CHECK(chain[0] == squads[1] && chain[1] == platoon);

    ThrongUnit unit = SIZED(ThrongUnit);
    OK(throng_get_unit(simulation, squads[1], &unit));
    CHECK(unit.superior == platoon && unit.member_count == 3 && unit.members[2] == ids[4]);
    CHECK(!unit.order && isnan(unit.order_place.x));
    OK(throng_order_unit(simulation, platoon, "attack", &AT(3, 4)));
    OK(throng_order_unit(simulation, platoon, "hold", NULL));
    OK(throng_get_unit(simulation, platoon, &unit));
    CHECK(unit.superior == UINT32_MAX && unit.strength == 5 && unit.leader == ids[0]);
    CHECK(unit.part_count == 2 && unit.parts[1] == squads[1]);
    SAME(unit.rank, "platoon");
    SAME(unit.order, "hold");
    NEAR_XY(unit.order_place, 3, 4, 0);
    FAILS(STALE_ID, "unit", throng_get_unit(simulation, 9, &unit));
    OK(throng_destroy(simulation));
}

static void objects(void) {
    ThrongSimulation *simulation = world(NULL);
    uint32_t bench = add(simulation, "object = {kind = 'bench', slots = [3, 4]}").objects[0];
    ThrongAgentId user =
        spawn(simulation, thinkers(simulation, TREE("<UseObject kind='bench'/>")), 0, 0);
    ThrongObject object = SIZED(ThrongObject);
    size_t count;
    run(simulation, 3);
    OK(throng_read_objects(simulation, &object, 1, &count));
    SAME(object.kind, "bench");
    CHECK(object.id == bench && object.slot_count == 1 && object.users[0] == user);
    NEAR_XY(object.slots[0], 3, 4, 0);
    OK(throng_remove_object(simulation, bench));
    OK(throng_read_objects(simulation, NULL, 0, &count));
    CHECK(count == 0);
    OK(throng_destroy(simulation));
}

int main(void) {
    groups();
    units();
    objects();
}
