// What the tests share. Each is a program that stops at its first failed check.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <throng.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
// A struct with its size and these fields, and a pointer to one that lasts as long as the block.
#define SIZED(Type, ...) ((Type){.size = sizeof(Type), __VA_ARGS__})
#define NEW(Type, ...) (&SIZED(Type, __VA_ARGS__))
#define AT(x, y) ((ThrongVec3){x, y, 0})
#define BOX(x0, y0, x1, y1) \
    NEW(ThrongOutline, .corners = (ThrongVec2[]){{x0, y0}, {x1, y1}}, .corner_count = 2)
#define NUMBER(key, n) \
    SIZED(ThrongValue, .name = key, .kind = THRONG_VALUE_KIND_NUMBER, .number = n)
#define TEXT(key, t) SIZED(ThrongValue, .name = key, .kind = THRONG_VALUE_KIND_TEXT, .text = t)
#define PORT(key, KIND) SIZED(ThrongPort, .name = key, .kind = THRONG_VALUE_KIND_##KIND)
#define TREE(nodes) "<root BTCPP_format='4'><BehaviorTree ID='Main'>" nodes "</BehaviorTree></root>"

#define CHECK(holds) check(!!(holds), #holds, __FILE__, __LINE__)
#define SAME(text, wanted) CHECK(strcmp(text, wanted) == 0)
#define OK(call) check_result(call, THRONG_RESULT_OK, "", #call, __FILE__, __LINE__)
// The call gives THRONG_RESULT_`RESULT`, and an error whose text has `words` in it.
#define FAILS(RESULT, words, call) \
    check_result(call, THRONG_RESULT_##RESULT, words, #call, __FILE__, __LINE__)
#define NEAR(value, wanted, within) check_near(value, wanted, within, #value, __FILE__, __LINE__)
#define NEAR_XY(point, wanted_x, wanted_y, within) \
    do {                                           \
        __typeof__(point) found = point;           \
        NEAR(found.x, wanted_x, within);           \
        NEAR(found.y, wanted_y, within);           \
    } while (0)

// 10 m square, with a wall from the bottom that leaves a gap of 2 m at the top.
#define ROOMS "POLYGON((0 0, 4 0, 4 8, 6 8, 6 0, 10 0, 10 10, 0 10, 0 0))"

static inline void check(int holds, const char *code, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: not so: %s\n", file, line, code);
        exit(EXIT_FAILURE);
    }
}

static inline void check_result(ThrongResult result, ThrongResult wanted, const char *words,
                                const char *code, const char *file, int line) {
    if (result != wanted || !strstr(throng_last_error(), words)) {
        fprintf(stderr, "%s:%d: %s\n  gave %u, \"%s\"\n  not %u, \"%s\"\n", file, line, code,
                result, throng_last_error(), wanted, words);
        exit(EXIT_FAILURE);
    }
}

static inline void check_near(double value, double wanted, double within, const char *code,
                              const char *file, int line) {
    if (!(fabs(value - wanted) <= within)) {
        fprintf(stderr, "%s:%d: %s is %g, not %g\n", file, line, code, value, wanted);
        exit(EXIT_FAILURE);
    }
}

static inline ThrongMap *map_of(const char *wkt) {
    ThrongMap *map;
    OK(throng_map_from_wkt(wkt, &map));
    return map;
}

// With steps of 0.1 s on one thread. Without `wkt` the ground is open.
static inline ThrongSimulation *world(const char *wkt) {
    ThrongMap *map = wkt ? map_of(wkt) : NULL;
    ThrongSimulation *simulation;
    OK(throng_create(NEW(ThrongSettings, .dt = 0.1f, .threads = 1, .map = map), &simulation));
    OK(throng_map_destroy(map));
    return simulation;
}

static inline ThrongCrowdId crowd_of(ThrongSimulation *simulation, const ThrongCrowd *crowd) {
    ThrongCrowdId id;
    OK(throng_add_crowd(simulation, crowd, &id));
    return id;
}

// A crowd that ticks its tree in every step of a `world`.
static inline ThrongCrowdId thinkers(ThrongSimulation *simulation, const char *xml) {
    ThrongBehaviour *tree;
    OK(throng_behaviour_from_xml(xml, NULL, &tree));
    ThrongCrowdId id = crowd_of(simulation, NEW(ThrongCrowd, .behaviour = tree, .think_rate = 10));
    OK(throng_behaviour_destroy(tree));
    return id;
}

static inline ThrongAgentId spawn(ThrongSimulation *simulation, ThrongCrowdId crowd, float x,
                                  float y) {
    ThrongAgentId id;
    OK(throng_spawn(simulation, crowd, NEW(ThrongAgent, .position = AT(x, y)), 1, &id));
    return id;
}

static inline void run(ThrongSimulation *simulation, int steps) {
    while (steps-- > 0) {
        OK(throng_step(simulation));
    }
}

// Steps until there is an event of this kind.
static inline ThrongEvent await(ThrongSimulation *simulation, ThrongEventKind kind) {
    for (int step = 0; step < 400; step++) {
        ThrongEvent events[32] = {SIZED(ThrongEvent)};
        size_t count;
        OK(throng_step(simulation));
        OK(throng_read_events(simulation, events, COUNT(events), &count));
        for (size_t i = 0; i < count; i++) {
            if (events[i].kind == kind) {
                return events[i];
            }
        }
    }
    fprintf(stderr, "no event of kind %u came\n", kind);
    exit(EXIT_FAILURE);
}

static inline ThrongAgentState state_of(ThrongSimulation *simulation, ThrongAgentId agent) {
    ThrongAgentState state = SIZED(ThrongAgentState);
    OK(throng_get_agent(simulation, agent, &state));
    return state;
}

static inline ThrongValue value_of(ThrongSimulation *simulation, ThrongAgentId agent,
                                   const char *key) {
    ThrongValue value = SIZED(ThrongValue);
    OK(throng_get_value(simulation, agent, key, &value));
    return value;
}

static inline ThrongReport report_of(ThrongSimulation *simulation) {
    ThrongReport report = SIZED(ThrongReport);
    OK(throng_get_report(simulation, &report));
    return report;
}

static inline uint64_t hash_of(ThrongSimulation *simulation) {
    uint64_t hash;
    OK(throng_get_hash(simulation, &hash));
    return hash;
}

// With steps of 0.1 s on one thread.
static inline ThrongSimulation *from_toml(const char *toml) {
    ThrongSimulation *simulation;
    OK(throng_create_from_toml(toml, NULL, NEW(ThrongSettings, .dt = 0.1f, .threads = 1), NULL, 0,
                               &simulation));
    return simulation;
}

static inline ThrongAdded add(ThrongSimulation *simulation, const char *toml) {
    ThrongAdded added = SIZED(ThrongAdded);
    OK(throng_add_toml(simulation, toml, NULL, &added));
    return added;
}

// The caller frees the bytes.
static inline uint8_t *read_file(const char *path, size_t *count) {
    enum { MOST = 1 << 20 };
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = malloc(MOST);
    CHECK(file && (*count = fread(bytes, 1, MOST, file)) < MOST && fclose(file) == 0);
    return bytes;
}

// Tests run in a scratch folder.
static inline void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

#endif
