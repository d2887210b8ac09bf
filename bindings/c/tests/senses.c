// Memories, influence layers, and the host's test of rays.

#include "support.h"

// A wall along x = 1.
static void screen(void *user, ThrongVec3 from, const ThrongVec3 *ends, size_t count,
                   ThrongBool *blocked) {
    for (size_t i = 0; i < count; i++) {
        blocked[i] = (from.x < 1) != (ends[i].x < 1);
        ++*(int *)user;
    }
}

static void memory(void) {
    ThrongSimulation *simulation = world(NULL);
    ThrongAgentId guard =
        spawn(simulation, crowd_of(simulation, NEW(ThrongCrowd, .sight_range = 9)), 0, 0);
    ThrongAgentId thief =
        spawn(simulation, crowd_of(simulation, NEW(ThrongCrowd, .team = 3)), 4, 0);
    ThrongRecollection known = SIZED(ThrongRecollection);
    size_t count;
    int rays = 0;
    OK(throng_set_ray_test(simulation, screen, &rays));
    run(simulation, 4);
    OK(throng_read_memory(simulation, guard, &known, 1, &count));
    CHECK(count == 0 && rays > 0);
    OK(throng_set_ray_test(simulation, NULL, NULL));
    run(simulation, 4);
    OK(throng_read_memory(simulation, guard, &known, 1, &count));
    CHECK(known.who == thief && known.team == 3 && known.is_visible);
    CHECK(known.sense == THRONG_SENSE_SIGHT);
    NEAR_XY(known.position, 4, 0, 0);
    OK(throng_destroy(simulation));
}

static void layers(void) {
    ThrongSimulation *simulation = world(ROOMS);
    add(simulation, "influence = {name = 'fear', cell_size = 1}");
    FAILS(INVALID_VALUE, "amount", throng_stamp(simulation, "fear", AT(2.5f, 2.5f), NAN));
    OK(throng_stamp(simulation, "fear", AT(2.5f, 2.5f), 10));
    run(simulation, 1);
    ThrongSpot high = SIZED(ThrongSpot), low = SIZED(ThrongSpot);
    OK(throng_highest_spot(simulation, "fear", AT(1, 1), 5, &high));
    OK(throng_lowest_spot(simulation, "fear", AT(2.5f, 2.5f), 5, &low));
    NEAR_XY(high.position, 2.5, 2.5, 0.51);
    float values[2];
    OK(throng_get_influence(simulation, "fear", (ThrongVec3[]){high.position, low.position}, 2,
                            values));
    CHECK(low.is_found && values[0] > 1 && values[1] < 0.01f);
    OK(throng_destroy(simulation));
}

static void count_call(void *user, ThrongAgentId sender, ThrongAgentId recipient,
                       const ThrongDelivery *delivery) {
    (void)sender, (void)recipient, (void)delivery;
    ++*(int *)user;
}

static void a_message_keeps_to_its_height(void) {
    ThrongSimulation *simulation = from_toml(
        "map = {air = {corners = [[0, 0, 0], [8, 8, 16]]}}\nmessage_type = {name = 'psst'}");
    ThrongAgentId flier;
    ThrongSubscription *subscription;
    int heard = 0;
    OK(throng_spawn(simulation, crowd_of(simulation, NULL),
                    NEW(ThrongAgent, .position = {4, 4, 12}), 1, &flier));
    OK(throng_subscribe(simulation, "psst", flier, count_call, &heard, &subscription));
    ThrongMessage psst = SIZED(ThrongMessage, .type_name = "psst", .centre = {4, 4}, .within = 2);
    OK(throng_publish_now(simulation, &psst));
    CHECK(heard == 1);
    psst.has_height = 1, psst.height = 2;
    OK(throng_publish_now(simulation, &psst));
    CHECK(heard == 1);
    psst.height = 11;
    OK(throng_publish_now(simulation, &psst));
    CHECK(heard == 2);
    OK(throng_subscription_destroy(subscription));
    OK(throng_destroy(simulation));
}

int main(void) {
    memory();
    layers();
    a_message_keeps_to_its_height();
}
