// Structs of other versions or with wrong sizes, and arrays that are too short.

#include "support.h"

// On the heap, so that valgrind sees any access beyond it.
static void *first_bytes(const void *whole, uint32_t size) {
    uint32_t *part = malloc(size);
    memcpy(part, whole, size);
    *part = size;
    return part;
}

static void wrong(ThrongSimulation *simulation, ThrongAgentId agent) {
    const uint32_t sizes[] = {0,
                              4,
                              sizeof(void *),
                              17,
                              offsetof(ThrongSettings, map) + 2,
                              offsetof(ThrongSettings, map) + sizeof(void *) / 2,
                              5000,
                              UINT32_MAX};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        ThrongSimulation *made;
        size_t count;
        FAILS(INVALID_VALUE, "the size of `settings`",
              throng_create(&(ThrongSettings){.size = sizes[i]}, &made));
        FAILS(INVALID_VALUE, "the size of `state`",
              throng_get_agent(simulation, agent, &(ThrongAgentState){.size = sizes[i]}));
        // Also while there is nothing to read.
        FAILS(INVALID_VALUE, "the size of `events`",
              throng_read_events(simulation, &(ThrongEvent){.size = sizes[i]}, 1, &count));
    }
    ThrongObstacleId id;
    FAILS(
        INVALID_VALUE, "the size of `outline`",
        throng_add_obstacle(simulation, NEW(ThrongObstacle, .outline = &(ThrongOutline){0}), &id));
}

static void older(ThrongSimulation *simulation) {
    ThrongCrowd *crowd =
        first_bytes(NEW(ThrongCrowd, .speed = 3), offsetof(ThrongCrowd, arrival_radius));
    struct {
        uint32_t size;
        ThrongVec3 position;
    } agents[2] = {{sizeof agents[0], {1, 5, 0}}, {0, {2, 6, 0}}};
    ThrongAgentId ids[2];
    OK(throng_spawn(simulation, crowd_of(simulation, crowd), (ThrongAgent *)agents, 2, ids));
    CHECK(state_of(simulation, ids[1]).speed == 3 && state_of(simulation, ids[1]).radius == 0.25f);
    free(crowd);

    ThrongAgentState *state =
        first_bytes(NEW(ThrongAgentState), offsetof(ThrongAgentState, velocity));
    OK(throng_get_agent(simulation, ids[1], state));
    CHECK(state->size == offsetof(ThrongAgentState, velocity));
    NEAR_XY(state->position, 2, 6, 0);
    free(state);
}

static void newer(ThrongSimulation *simulation) {
    struct {
        ThrongAgent known;
        uint64_t added;
    } agents[2] = {{{.size = sizeof agents[0], .position = {7, 1, 0}}, 0},
                   {{.position = {8, 2, 0}}, 1}};
    ThrongAgentId ids[2];
    uint64_t before = hash_of(simulation);
    FAILS(UNSUPPORTED, "`agents` sets a field",
          throng_spawn(simulation, 0, &agents[0].known, 2, ids));
    CHECK(hash_of(simulation) == before);
    agents[1].added = 0;
    OK(throng_spawn(simulation, 0, &agents[0].known, 2, ids));
    NEAR_XY(state_of(simulation, ids[1]).position, 8, 2, 0);
    FAILS(
        UNSUPPORTED, "sets a field",
        throng_add_message_type(simulation, NEW(ThrongMessageType, .name = "ping", .reserved = 1)));

    struct {
        ThrongLine known;
        uint64_t added;
    } longer[64];
    ThrongLine lines[64] = {SIZED(ThrongLine)};
    size_t count;
    memset(longer, 0xff, sizeof longer);
    longer[0].known.size = sizeof longer[0];
    OK(throng_read_map_lines(simulation, &longer[0].known, 64, &count));
    OK(throng_read_map_lines(simulation, lines, 64, &count));
    CHECK(count >= 8 && longer[count].added == UINT64_MAX);
    for (size_t i = 0; i < count; i++) {
        CHECK(longer[i].known.size == sizeof longer[0] && longer[i].added == 0);
        NEAR_XY(longer[i].known.to, lines[i].to.x, lines[i].to.y, 0);
    }
}

static void short_arrays(ThrongSimulation *simulation) {
    ThrongAgentId ids[6] = {0};
    size_t count = 0;
    OK(throng_read_ids(simulation, NULL, 0, &count));
    CHECK(count == 5);
    count = 0;
    FAILS(TOO_SMALL, "room for 4, but there are 5", throng_read_ids(simulation, ids, 4, &count));
    CHECK(count == 5 && ids[0] == 0);
    FAILS(TOO_SMALL, "room for 0", throng_read_ids(simulation, ids, 0, &count));
    OK(throng_read_ids(simulation, ids, 6, &count));
    CHECK(ids[4] != 0 && ids[5] == 0);

    ThrongLine line = SIZED(ThrongLine);
    FAILS(TOO_SMALL, "`lines`", throng_read_map_lines(simulation, &line, 1, &count));
    CHECK(count >= 8 && line.kind == 0);
    FAILS(INVALID_VALUE, "so many", throng_despawn(simulation, ids, SIZE_MAX));
}

int main(void) {
    ThrongSimulation *simulation = world(ROOMS);
    wrong(simulation, spawn(simulation, crowd_of(simulation, NULL), 1, 1));
    older(simulation);
    newer(simulation);
    short_arrays(simulation);
    OK(throng_destroy(simulation));
}
