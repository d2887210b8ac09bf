// Throng, a simulation engine for very large crowds of thinking agents.
// cbindgen makes this file from the Rust sources: do not edit it.
//
// Units are metres and seconds. The ground is x, y, and z is up.
//
// Errors. A call that fails gives its cause, sets `throng_last_error`, and has changed no simulation
// or map: a batch is all or nothing. Nothing unwinds into the caller.
//
// Pointers. One may be null where a comment says so or gives a default, and for an empty array; any
// other null is an error. Texts, paths included, are UTF-8 and end in a NUL. Arrays must be as long as
// their counts say, and those for results must not overlap other arguments. Throng copies what it
// needs, and keeps no pointer but callbacks and their `user`.
//
// Handles. One that a call makes is the caller's, until it is given to its destroy function; that
// takes null too. After a failure the handle is null. Handles do not depend on one another, so destroy
// them in any order, but never while another thread uses them. Each type says how threads may share it.
//
// Structs. All but the vectors begin with `size`. Zero the struct and set that to its `sizeof`, also
// for a result. A field that is 0 has its default. Later versions only append fields, and either side
// may be the newer: fields that the caller lacks have their defaults, and those that the library lacks
// are zeroed in results and give THRONG_RESULT_UNSUPPORTED if they are set. In an array only the first
// element's `size` counts, and is the stride. Enums gain members too, so expect unknown ones in results.
//
// Arrays of results. Each `read` function takes an array, its capacity, and where to put the count.
// With null and 0 it only counts. If the array is too small it sets the count, writes nothing else
// and gives THRONG_RESULT_TOO_SMALL.
//
// Callbacks. They must return: no exception or longjmp may leave them. They may use any handle but
// their own simulation, which gives THRONG_RESULT_BUSY.

#ifndef THRONG_H
#define THRONG_H

#include <stddef.h>
#include <stdint.h>

// How a call ended. After any but `THRONG_RESULT_OK`, `throng_last_error` says why.
enum ThrongResult
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The call succeeded.
    THRONG_RESULT_OK = 0,
    // A pointer is null, a text is not UTF-8, or a value is out of range or does not suit the rest.
    THRONG_RESULT_INVALID_VALUE = 1,
    // An id names no living agent, crowd or obstacle.
    THRONG_RESULT_STALE_ID = 2,
    // The content of a file or a text is malformed.
    THRONG_RESULT_FORMAT = 3,
    // The operating system refused something, such as reading a file.
    THRONG_RESULT_IO = 4,
    // The request is sound, but this version cannot do it.
    THRONG_RESULT_UNSUPPORTED = 5,
    // An array is too small for the result. The count has been set to the capacity needed.
    THRONG_RESULT_TOO_SMALL = 6,
    // Another call is using the handle: a call on another thread, or the call that runs this callback.
    THRONG_RESULT_BUSY = 7,
    // Throng met a bug of its own. A simulation needs a restore or a load before it steps again.
    THRONG_RESULT_PANICKED = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongResult ThrongResult;
#else
typedef uint32_t ThrongResult;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The status of an agent's order.
enum ThrongStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The agent has no order.
    THRONG_STATUS_IDLE = 0,
    // The agent waits for a path, and heads straight for its goal meanwhile.
    THRONG_STATUS_PENDING = 1,
    // The agent is on its way.
    THRONG_STATUS_MOVING = 2,
    // The agent has reached its goal.
    THRONG_STATUS_ARRIVED = 3,
    // No path leads to the goal, and the agent goes or has gone as near as it can.
    THRONG_STATUS_PARTIAL = 4,
    // No path leads to the goal, and the agent stands.
    THRONG_STATUS_UNREACHABLE = 5,
    // The agent has made no headway for some seconds, and keeps trying.
    THRONG_STATUS_BLOCKED = 6,
    // The agent is in a tile that is not loaded, and stands.
    THRONG_STATUS_UNLOADED = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongStatus ThrongStatus;
#else
typedef uint32_t ThrongStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What happened. Later versions add kinds, so pass over any that you do not know.
enum ThrongEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // `agent` reached its goal at `position`. `is_gone` tells whether it left.
    THRONG_EVENT_KIND_ARRIVED = 1,
    // `agent` has got as near as it can to a goal that it cannot reach, at `position`.
    THRONG_EVENT_KIND_PARTIAL = 2,
    // No path leads to the goal of `agent`. It stands until a change to the map opens one.
    THRONG_EVENT_KIND_UNREACHABLE = 3,
    // `agent` has made no headway for some seconds.
    THRONG_EVENT_KIND_BLOCKED = 4,
    // An obstacle came down on `agent`, which was moved to a place with room.
    THRONG_EVENT_KIND_DISPLACED = 5,
    // An obstacle came down on `agent`, and no place with room is in sight.
    THRONG_EVENT_KIND_TRAPPED = 6,
    // `agent` stepped onto link `index`.
    THRONG_EVENT_KIND_LINK_ENTERED = 7,
    // `agent` got to the far end of link `index`.
    THRONG_EVENT_KIND_LINK_LEFT = 8,
    // `obstacle` opened or closed at one of its times in a scene; see `is_open`.
    THRONG_EVENT_KIND_TOGGLED = 9,
    // Source `index` of a scene brought in `agent`.
    THRONG_EVENT_KIND_ENTERED = 10,
    // `agent` left by exit `index` of a scene. `is_gone` is set.
    THRONG_EVENT_KIND_EXITED = 11,
    // The agent's tree or a script removed `agent` at `position`. `is_gone` is set.
    THRONG_EVENT_KIND_DESPAWNED = 12,
    // `agent` has used smart object `index` of a scene to the end.
    THRONG_EVENT_KIND_USED = 13,
    // `agent` is the new leader of unit `index` of a scene.
    THRONG_EVENT_KIND_PROMOTED = 14,
    // A planner gave up for `count` agents, of which `agent` is the first. `text` names the limit to
    // raise.
    THRONG_EVENT_KIND_OVER_BUDGET = 15,
    // `count` messages of the type called `text` were dropped, at a full queue or inbox.
    THRONG_EVENT_KIND_OVERFLOW = 16,
    // A script of a scene brought in `agent`.
    THRONG_EVENT_KIND_SCRIPT_SPAWNED = 17,
    // `count` calls of a script ended in the error `text`. For a leaf, `agent` is the first agent
    // affected.
    THRONG_EVENT_KIND_SCRIPT_FAILED = 18,
    // A script printed `text`. For a leaf, `agent` is the agent that it ran for.
    THRONG_EVENT_KIND_PRINTED = 19,
    // A policy gave nothing to act on for `count` agents, of which `agent` is the first. `text` says why.
    THRONG_EVENT_KIND_POLICY_FAILED = 20,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongEventKind ThrongEventKind;
#else
typedef uint32_t ThrongEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a line shows.
enum ThrongLineKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // None of the below.
    THRONG_LINE_KIND_OTHER = 0,
    // The rim of the walkable ground or of an obstacle.
    THRONG_LINE_KIND_WALL = 1,
    // An edge between two polygons of a mesh.
    THRONG_LINE_KIND_MESH = 2,
    // A link of the map.
    THRONG_LINE_KIND_LINK = 3,
    // The outline of an agent.
    THRONG_LINE_KIND_BODY = 4,
    // From an agent to where it will be in a second.
    THRONG_LINE_KIND_VELOCITY = 5,
    // A segment of the rest of an agent's path.
    THRONG_LINE_KIND_PATH = 6,
    // The outline of a cone of sight.
    THRONG_LINE_KIND_SIGHT = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongLineKind ThrongLineKind;
#else
typedef uint32_t ThrongLineKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The shape of a grid's cells.
enum ThrongCells
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Squares. The cell size is the length of a side.
    THRONG_CELLS_SQUARES = 0,
    // Hexagons. The cell size is the width across the flats. A corner points toward y, and odd rows
    // lie half a cell further along x.
    THRONG_CELLS_HEXAGONS = 1,
    // Triangles. The cell size is the length of a side. A triangle points toward y if its column and
    // row add up to an even number.
    THRONG_CELLS_TRIANGLES = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongCells ThrongCells;
#else
typedef uint32_t ThrongCells;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How the agents of a crowd move among others.
enum ThrongModel
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Optimal reciprocal collision avoidance, which is the fastest and the smoothest.
    THRONG_MODEL_ORCA = 0,
    // Reciprocal velocity obstacles.
    THRONG_MODEL_RVO = 1,
    // Velocity obstacles.
    THRONG_MODEL_VO = 2,
    // Forces toward the goal and away from others.
    THRONG_MODEL_SOCIAL_FORCE = 3,
    // Flocking.
    THRONG_MODEL_BOIDS = 4,
    // Agents go down a field in which crowded ground costs more.
    THRONG_MODEL_POTENTIAL_FIELD = 5,
    // Speed falls with the density ahead, as that of measured people does.
    THRONG_MODEL_PEDESTRIAN = 6,
    // Bodies that avoid nobody, and that all others make way for; see `throng_drive`.
    THRONG_MODEL_KINEMATIC = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongModel ThrongModel;
#else
typedef uint32_t ThrongModel;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The result of an action for one agent.
enum ThrongOutcome
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The action has failed.
    THRONG_OUTCOME_FAILURE = 0,
    // The action has succeeded.
    THRONG_OUTCOME_SUCCESS = 1,
    // The action needs more ticks.
    THRONG_OUTCOME_RUNNING = 2,
    // The tree goes on as if the action were not there.
    THRONG_OUTCOME_SKIPPED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongOutcome ThrongOutcome;
#else
typedef uint32_t ThrongOutcome;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a blackboard key, a port or an argument holds.
enum ThrongValueKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Only as a result: a point or an agent that is not set, or a port that the tree leaves out.
    THRONG_VALUE_KIND_NONE = 0,
    // A number, or true and false as 1 and 0.
    THRONG_VALUE_KIND_NUMBER = 1,
    // A place. As an argument it has no height.
    THRONG_VALUE_KIND_POINT = 2,
    // A word, such as the name of a mood.
    THRONG_VALUE_KIND_TEXT = 3,
    // An agent, who may be gone.
    THRONG_VALUE_KIND_AGENT = 4,
    // Only as an argument: a point whose z is its height.
    THRONG_VALUE_KIND_PLACE = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongValueKind ThrongValueKind;
#else
typedef uint32_t ThrongValueKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The agent that an action is called for. It is valid in that call only, and on its thread.
typedef struct ThrongActor ThrongActor;

// Behaviour trees that have been read and checked. Any number of crowds and threads may share them.
typedef struct ThrongBehaviour ThrongBehaviour;

// A message that is being delivered. It is valid in the handler's call only, and on its thread.
typedef struct ThrongDelivery ThrongDelivery;

// The work that a scheduler is given. Any thread may use it until the scheduler returns.
typedef struct ThrongJob ThrongJob;

// A grid, a navigation mesh, a level or an airspace, for agents of all sizes. Any number of threads
// may query a map while no thread adds to it.
typedef struct ThrongMap ThrongMap;

// Finds paths on a map as it was when the finder was made. Use it on one thread at a time.
typedef struct ThrongPathFinder ThrongPathFinder;

// A world of agents. Any thread may use it, but only one call at a time: a second call, even from a
// callback, gives `THRONG_RESULT_BUSY`.
typedef struct ThrongSimulation ThrongSimulation;

// A simulation as it was between two steps. Any number of threads may use it, also while that
// simulation goes on or after it is gone.
typedef struct ThrongSnapshot ThrongSnapshot;

// Keeps a handler subscribed until this handle is destroyed, which may be before or after the
// simulation is.
typedef struct ThrongSubscription ThrongSubscription;

// Names one agent for life; 0 is nobody. An id can name another agent only in another simulation, or
// after a restore to before the agent was spawned.
typedef uint64_t ThrongAgentId;

// A point or a direction on the ground plan.
typedef struct ThrongVec2 {
    float x;
    float y;
} ThrongVec2;

// A grid, whose columns run along x and rows along y. Everything outside the grid is wall.
typedef struct ThrongGrid {
    // The struct's `sizeof`.
    uint32_t size;
    // The shape of the cells, as a `ThrongCells`.
    uint32_t cells;
    // The number of columns, up to 16,384.
    uint32_t columns;
    // The number of rows, up to 16,384.
    uint32_t rows;
    // The cost per metre of each cell, row after row: 0 for a wall, 1 for plain ground, and up to
    // 10,000.
    const float *costs;
    // The grid's corner with the lowest x and y.
    struct ThrongVec2 origin;
    // The size of a cell in metres; 1 by default.
    float cell_size;
    // Reserved; must be 0.
    uint32_t reserved;
} ThrongGrid;

// A point or a direction, with z up. Flat maps ignore z, and on a level it picks the nearest floor.
// A place whose z is NAN has no height: as a goal it is on the nearest floor that can be reached.
typedef struct ThrongVec3 {
    float x;
    float y;
    float z;
} ThrongVec3;

// The triangles of a level, and the size of the agents that walk on it. Only triangles that run
// counter-clockwise seen from above can be floor.
typedef struct ThrongLevel {
    // The struct's `sizeof`.
    uint32_t size;
    // Metres that the mesh keeps from walls and ledges; 0.25 by default.
    float radius;
    // The triangles' corners.
    const struct ThrongVec3 *points;
    // The length of `points`.
    size_t point_count;
    // Three indices into `points` for each triangle.
    const uint32_t *indices;
    // The length of `indices`.
    size_t index_count;
    // Metres of headroom that a floor needs; 1.8 by default.
    float height;
    // The highest step in metres; 0.5 by default.
    float climb;
    // The steepest walkable slope in degrees; 45 by default.
    float slope;
    // The width of a voxel in metres; by default it follows the radius.
    float cell_size;
} ThrongLevel;

// A kind of ground, such as mud or a road.
typedef struct ThrongArea {
    // The struct's `sizeof`.
    uint32_t size;
    // The cost per metre, from 0.001 to 10,000; 1 by default. It changes routes, not speeds.
    float cost;
    // The name by which a routing refers to the area.
    const char *name;
} ThrongArea;

// 0 is false, and all else is true.
typedef uint32_t ThrongBool;

// A part of a map, as seen from above.
typedef struct ThrongOutline {
    // The struct's `sizeof`.
    uint32_t size;
    // Whether the outline holds only between the heights `low` and `high`, on a level or in the air.
    ThrongBool has_heights;
    // Two opposite corners of a box, or three or more of any polygon.
    const struct ThrongVec2 *corners;
    // The length of `corners`.
    size_t corner_count;
    // The lowest z.
    float low;
    // The highest z.
    float high;
} ThrongOutline;

// A way between two places that is not over the ground: a ladder, a jump, a lift.
typedef struct ThrongLink {
    // The struct's `sizeof`.
    uint32_t size;
    // The start, within 1 m of the mesh.
    struct ThrongVec3 from;
    // The end, within 1 m of the mesh.
    struct ThrongVec3 to;
    // Whether the link leads only from `from` to `to`.
    ThrongBool one_way;
    // The link's name and cost; by default "link" and 1.
    const struct ThrongArea *area;
    // The radius of the largest agent that may take the link; by default any agent that fits at both
    // ends may.
    float widest_radius;
    // Reserved; must be 0.
    uint32_t reserved;
    // The most agents on it at once; by default as many as fit.
    uint32_t capacity;
    // The metres per second at which it is crossed; by default the agent's own speed.
    float speed;
    // The seconds that a crossing takes, instead of a speed.
    float duration;
    // The metres over which agents cross side by side; by default they go in single file.
    float width;
    // Whether the host moves agents along it, by `throng_set_link_progress`.
    ThrongBool is_hosted;
    // Reserved; must be 0.
    uint32_t reserved_too;
} ThrongLink;

// The result of a query for a place.
typedef struct ThrongSpot {
    // The struct's `sizeof`.
    uint32_t size;
    // Whether a place was found. If not, the other fields are 0.
    ThrongBool is_found;
    // The place on the ground. Its z is 0 on a flat map.
    struct ThrongVec3 position;
    // The cost per metre of the ground there.
    float cost;
} ThrongSpot;

// The result of a ray cast.
typedef struct ThrongRayHit {
    // The struct's `sizeof`.
    uint32_t size;
    // Whether the ray hit a wall. If not, the other fields are 0.
    ThrongBool is_found;
    // The point of the hit, on the wall.
    struct ThrongVec3 point;
    // The wall's normal, of unit length and pointing out of the wall.
    struct ThrongVec3 normal;
} ThrongRayHit;

// What an area or a link costs, in place of the map's own cost.
typedef struct ThrongAreaCost {
    // The struct's `sizeof`.
    uint32_t size;
    // The cost per metre, from 0.001 to 10,000, or INFINITY to keep out of the area.
    float cost;
    // The area's or link's name, or one of its flags.
    const char *name;
} ThrongAreaCost;

// What ground costs, and how paths are found.
typedef struct ThrongRouting {
    // The struct's `sizeof`.
    uint32_t size;
    // Whether to go as near as possible to a goal that cannot be reached.
    ThrongBool partial;
    // The search as a scene file names it, such as "astar"; by default the fastest that suits the map.
    const char *search;
    // The costs of areas and links. If several apply, the last one counts.
    const struct ThrongAreaCost *costs;
    // The length of `costs`.
    size_t cost_count;
} ThrongRouting;

// The result of a search for a path.
typedef struct ThrongPath {
    // The struct's `sizeof`.
    uint32_t size;
    // Whether there is a path. If not, as when an end is in a wall, the other fields are 0.
    ThrongBool is_found;
    // The start, each turn and the end. The finder owns them, and they are valid until its next
    // search.
    const struct ThrongVec3 *waypoints;
    // The length of `waypoints`.
    size_t waypoint_count;
    // The path's length in metres.
    float length;
    // Whether the path ends short of the goal.
    ThrongBool is_partial;
} ThrongPath;

// Calls `throng_job_run` once for each task below `tasks`, on any threads and in any order, and returns
// when all those calls have. It is called several times in a step, on the thread that steps.
//
// There are no more tasks than the settings' `threads`. They share out the work among themselves and
// never wait for one another, so the calling thread may run some or all of them.
typedef void (*ThrongScheduler)(void *user, const struct ThrongJob *job, uint32_t tasks);

// The settings of a simulation. With a scene file, the defaults are the file's.
typedef struct ThrongSettings {
    // The struct's `sizeof`.
    uint32_t size;
    // Seconds per step, from 0.0001 to 1; 1/30 by default.
    float dt;
    // The seed of all random choices; 1 by default.
    uint64_t seed;
    // The ground; by default it is open and endless.
    const struct ThrongMap *map;
    // The host's job system; by default the simulation starts threads of its own.
    ThrongScheduler scheduler;
    // Passed to the scheduler, until the simulation is destroyed.
    void *user;
    // Threads that work on a step, the caller's included, up to 1024; by default one per core. With
    // a scheduler it must be set, to the number of tasks that can run at once.
    uint32_t threads;
    // How many of its nearest neighbours an agent avoids, up to 32; 6 by default.
    uint32_t neighbours;
    // Seconds that agents look ahead when they avoid each other; 2 by default.
    float horizon;
    // Path-finding work per step, in units of 10 to 30 ns; by default it follows the number of agents.
    uint32_t path_budget;
} ThrongSettings;

// Acts for one agent, and returns a `ThrongOutcome`; any other number is a failure.
//
// It is called on any of a step's threads, in parallel with calls for other agents. A run is
// repeatable only if the call for one agent depends on nothing that the other calls change.
typedef uint32_t (*ThrongAction)(void *user, struct ThrongActor *actor);

// A port of a leaf, or an argument of a type of message.
typedef struct ThrongPort {
    // The struct's `sizeof`.
    uint32_t size;
    // The kind of value that the port holds, as a `ThrongValueKind`.
    uint32_t kind;
    // The name by which trees refer to the port.
    const char *name;
} ThrongPort;

// A host's action or condition, which trees name like any other node.
typedef struct ThrongLeaf {
    // The struct's `sizeof`.
    uint32_t size;
    // Whether the leaf ends at once, as a condition does. Then only `tick` is called, and running is a
    // failure.
    ThrongBool is_instant;
    // The leaf's tag in a tree.
    const char *name;
    // Called on each tick.
    ThrongAction tick;
    // Called in place of the first tick; may be null.
    ThrongAction start;
    // Called when the action is cut short, also by a despawn or a new tree; may be null. Its outcome
    // is ignored.
    ThrongAction halt;
    // Passed to the three callbacks, until the simulation is destroyed.
    void *user;
    // The ports that the leaf reads.
    const struct ThrongPort *inputs;
    // The length of `inputs`.
    size_t input_count;
    // The ports that the leaf writes and reads.
    const struct ThrongPort *outputs;
    // The length of `outputs`.
    size_t output_count;
} ThrongLeaf;

// Counts and times of a simulation and of its last step.
typedef struct ThrongReport {
    // The struct's `sizeof`.
    uint32_t size;
    // Seconds per step.
    float dt;
    // Steps taken.
    uint64_t tick;
    // Living agents.
    uint64_t agents;
    // Path requests that the last step left queued.
    uint64_t pending_paths;
    // Threads that work on a step.
    uint32_t threads;
    // Seconds that the last step took by the wall clock.
    float duration;
} ThrongReport;

// A value, in the field that its kind names.
typedef struct ThrongValue {
    // The struct's `sizeof`.
    uint32_t size;
    // The kind of value, as a `ThrongValueKind`.
    uint32_t kind;
    // A number from -1e30 to 1e30.
    float number;
    // A point. In a result z is its height, or NAN if it has none. In an argument z counts only if the kind is a place.
    struct ThrongVec3 point;
    // An agent's id, which must not be 0.
    ThrongAgentId agent;
    // A text. In a result Throng owns it. A text from an actor or a delivery is valid until the
    // callback returns, and one from a simulation until that steps or is destroyed.
    const char *text;
    // In an array of values, the name of the key or argument. Otherwise it is unused.
    const char *name;
} ThrongValue;

// What a group of agents has in common.
typedef struct ThrongCrowd {
    // The struct's `sizeof`.
    uint32_t size;
    // The motion model, as a `ThrongModel`; ORCA by default.
    uint32_t model;
    // The agents' radius in metres; 0.25 by default, and for pedestrians 0.17.
    float radius;
    // The top speed in metres per second; 1.4 by default.
    float speed;
    // How near its goal an agent's centre must come; 0.25 m by default.
    float arrival_radius;
    // Whether agents are despawned when they arrive.
    ThrongBool leave_on_arrival;
    // Whether agents never move and are never pushed.
    ThrongBool hold;
    // The crowd's priority, up to 7. Of two agents, the one of lower priority does all the avoiding.
    uint32_t priority;
    // The avoidance layer that the crowd is on, up to 31.
    uint32_t avoidance_layer;
    // A bit for each layer that its agents pass through.
    uint32_t ignored_layers;
    // The team that others see the agents as, up to 31.
    uint32_t team;
    // A bit for each team that its agents neither see nor hear.
    uint32_t ignored_teams;
    // The greatest acceleration in metres per second squared; by default there is no limit.
    float acceleration;
    // The fastest turn in degrees per second. If it is set, agents move only the way that they face.
    float turn_rate;
    // The radius of the tightest turn in metres. If it is set, the agents are vehicles.
    float turning_radius;
    // Metres out from a corner that agents may turn, each in its own lane.
    float corner_spread;
    // How often each agent senses and ticks its tree per second; 5 by default.
    float think_rate;
    // The range of sight in metres. Agents see only if it is set.
    float sight_range;
    // The whole cone of sight in degrees; 120 by default.
    float sight_angle;
    // The faintest sound that is heard, in decibels. Agents hear only if it is set; with 35 a voice
    // carries 18 m.
    float hearing_threshold;
    // How its agents choose their way; may be null.
    const struct ThrongRouting *routing;
    // The crowd's behaviour tree; may be null.
    const struct ThrongBehaviour *behaviour;
    // The starting values of the blackboard's keys, by name.
    const struct ThrongValue *values;
    // The length of `values`.
    size_t value_count;
    // Any motion model by the name that scene files use, such as "character", in place of `model`; may
    // be null.
    const char *model_name;
} ThrongCrowd;

// Names a crowd. Ids count from 0 in the order in which crowds were added.
typedef uint32_t ThrongCrowdId;

// One agent to spawn.
typedef struct ThrongAgent {
    // The struct's `sizeof`.
    uint32_t size;
    // Where the agent starts, which must be walkable.
    struct ThrongVec3 position;
    // Whether the agent sets out for `goal`.
    ThrongBool has_goal;
    // The agent's goal, if `has_goal` is set.
    struct ThrongVec3 goal;
    // The agent's radius in metres; by default its crowd's.
    float radius;
    // The agent's top speed in metres per second; by default its crowd's.
    float speed;
    // The way that the agent faces, in degrees from x toward y, up to 360. It matters only with sight
    // or with limits on turning or acceleration. By default an agent faces along x, or with such
    // limits toward its goal; 360 always means along x.
    float facing;
    // Seconds before the agent sets out.
    float delay;
} ThrongAgent;

// Where to place agents at random, clear of walls and of each other.
typedef struct ThrongScatter {
    // The struct's `sizeof`.
    uint32_t size;
    // One corner of the box that holds the agents' centres; by default the box is the whole map.
    struct ThrongVec2 corner;
    // The opposite corner.
    struct ThrongVec2 opposite;
    // Whether all the agents set out for `goal`.
    ThrongBool has_goal;
    // The agents' goal, if `has_goal` is set.
    struct ThrongVec3 goal;
    // Whether each agent sets out for a random goal of its own instead.
    ThrongBool random_goals;
} ThrongScatter;

// One agent as it is now.
typedef struct ThrongAgentState {
    // The struct's `sizeof`.
    uint32_t size;
    // The agent's crowd.
    ThrongCrowdId crowd;
    // The agent's position. Its z is the height of the feet on a level, of the centre in the air, and
    // 0 on a flat map.
    struct ThrongVec3 position;
    // The status of the agent's order.
    ThrongStatus status;
    // The agent's velocity over the last step, in metres per second.
    struct ThrongVec2 velocity;
    // The way that the agent faces, of unit length.
    struct ThrongVec2 facing;
    // The agent's goal, unless it is idle.
    struct ThrongVec2 goal;
    // The agent's radius in metres.
    float radius;
    // The agent's top speed in metres per second.
    float speed;
    // The nearest agent in sight when it last looked.
    ThrongAgentId sees;
    // Whether the agent is crossing `link`.
    ThrongBool is_on_link;
    // The number of the link that the agent is crossing.
    uint32_t link;
} ThrongAgentState;

// Names an obstacle until it is removed; 0 is none.
typedef uint64_t ThrongObstacleId;

// Something that happened in the last step. Its kind says which fields are set; the rest are 0.
typedef struct ThrongEvent {
    // The struct's `sizeof`.
    uint32_t size;
    // The kind of event.
    ThrongEventKind kind;
    // The agent that the event is about.
    ThrongAgentId agent;
    // Where the event happened.
    struct ThrongVec3 position;
    // The number of the link, source, exit, object or unit, counted from 0.
    uint32_t index;
    // Whether the agent is gone.
    ThrongBool is_gone;
    // Whether the obstacle is open now.
    ThrongBool is_open;
    // The obstacle that opened or closed.
    ThrongObstacleId obstacle;
    // The number of agents, messages or calls.
    uint64_t count;
    // The event's text, which is valid until the simulation steps or is destroyed.
    const char *text;
} ThrongEvent;

// Something that blocks walking and sight while it is closed: a crate, a building, a door.
typedef struct ThrongObstacle {
    // The struct's `sizeof`.
    uint32_t size;
    // Whether the obstacle is open at first.
    ThrongBool is_open;
    // The obstacle's outline.
    const struct ThrongOutline *outline;
    // A name that no other obstacle has; may be null.
    const char *name;
} ThrongObstacle;

// The state of an actor at this moment.
typedef struct ThrongActorState {
    // The struct's `sizeof`.
    uint32_t size;
    // The status of the agent's order.
    ThrongStatus status;
    // The agent's id.
    ThrongAgentId agent;
    // The nearest agent in sight.
    ThrongAgentId sees;
    // The steps that have been taken before this one.
    uint64_t tick;
    // The agent's position. Trees know no heights, so z is NAN.
    struct ThrongVec3 position;
    // Seconds between two ticks of its tree.
    float interval;
    // The agent's velocity over the last step, in metres per second.
    struct ThrongVec2 velocity;
} ThrongActorState;

// A message. By default it goes to every agent but its sender.
typedef struct ThrongMessage {
    // The struct's `sizeof`.
    uint32_t size;
    // Seconds before the message is delivered.
    float delay;
    // The name of the message's type.
    const char *type_name;
    // The arguments, by name. An argument that is left out is 0, an empty text, or not set.
    const struct ThrongValue *arguments;
    // The length of `arguments`.
    size_t argument_count;
    // The sender, or 0 for none.
    ThrongAgentId sender;
    // If set, the message goes to this agent alone.
    ThrongAgentId recipient;
    // The centre of the circle that `within` gives.
    struct ThrongVec2 centre;
    // If set, the message goes to the agents within this many metres of `centre`. It cannot be
    // combined with a recipient.
    float within;
    // If set, a bit for each team that the message goes to.
    uint32_t teams;
} ThrongMessage;

// A type of message.
typedef struct ThrongMessageType {
    // The struct's `sizeof`.
    uint32_t size;
    // How many messages of this type may await delivery; 1,048,576 by default.
    uint32_t capacity;
    // The name by which trees refer to the type.
    const char *name;
    // The arguments, up to 16.
    const struct ThrongPort *arguments;
    // The length of `arguments`.
    size_t argument_count;
    // How many messages of this type each agent can hold until its tree takes them, up to 256; 4 by
    // default.
    uint32_t inbox;
    // Reserved; must be 0.
    uint32_t reserved;
} ThrongMessageType;

// Takes one message, within a step and on the thread that steps. `sender` and `recipient` may be 0.
typedef void (*ThrongHandler)(void *user,
                              ThrongAgentId sender,
                              ThrongAgentId recipient,
                              const struct ThrongDelivery *delivery);

// A line in the world.
typedef struct ThrongLine {
    // The struct's `sizeof`.
    uint32_t size;
    // What the line shows.
    ThrongLineKind kind;
    // The start of the line.
    struct ThrongVec3 from;
    // The end of the line.
    struct ThrongVec3 to;
} ThrongLine;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The cause of the last failure on this thread; empty if no call has failed. It is never null, and is
// valid until the next failure on this thread. The wording is for people, and may change.
const char *throng_last_error(void);

// The library's version, such as "0.1.0". Always valid.
const char *throng_version(void);

// A small number that no other living agent has, for indexing the host's own arrays. Numbers count
// from 0 in the order of spawning, and those of agents that are gone are used again. The id 0 gives
// UINT32_MAX.
uint32_t throng_agent_index(ThrongAgentId agent);

// Reads a map by the ending of its name: a grid of 1 m squares from .map or .png, polygons from .wkt or
// .mesh, a level to bake from .obj, .glb or .gltf, or a baked .navmesh.
ThrongResult throng_map_load(const char *path,
                             struct ThrongMap **map);

// Makes a map of a grid.
ThrongResult throng_map_from_grid(const struct ThrongGrid *grid, struct ThrongMap **map);

// Makes a flat map of the ground inside a WKT POLYGON, MULTIPOLYGON or GEOMETRYCOLLECTION.
ThrongResult throng_map_from_wkt(const char *wkt, struct ThrongMap **map);

// Makes a flat map of counter-clockwise triangles, each given by three `indices` into `points`. Two
// triangles are joined where they share both indices of an edge, and any other edge is a wall.
ThrongResult throng_map_from_mesh(const struct ThrongVec2 *points,
                                  size_t point_count,
                                  const uint32_t *indices,
                                  size_t index_count,
                                  struct ThrongMap **map);

// Bakes the floors of a level, on a thread for each core.
ThrongResult throng_map_from_level(const struct ThrongLevel *level, struct ThrongMap **map);

// Makes the ground inside `outline` an area. Simulations that already have the map do not see it.
ThrongResult throng_map_add_area(struct ThrongMap *map,
                                 const struct ThrongArea *area,
                                 const struct ThrongOutline *outline);

// Adds a link to any map but an airspace or a grid of squares. Links count from 0 in the order of
// adding. Simulations that already have the map do not see it.
ThrongResult throng_map_add_link(struct ThrongMap *map, const struct ThrongLink *link);

// Frees a handle. Simulations and path finders keep their maps.
ThrongResult throng_map_destroy(struct ThrongMap *map);

// Gets the corners of the box round all places where an agent can be.
ThrongResult throng_map_bounds(const struct ThrongMap *map,
                               struct ThrongVec3 *low,
                               struct ThrongVec3 *high);

// Finds the ground at a place, unless that is not walkable.
ThrongResult throng_map_ground(const struct ThrongMap *map,
                               struct ThrongVec3 place,
                               struct ThrongSpot *spot);

// Finds the nearest place where a body of `radius` has room.
ThrongResult throng_map_nearest(const struct ThrongMap *map,
                                struct ThrongVec3 place,
                                float radius,
                                struct ThrongSpot *spot);

// Finds a random place where a body of `radius` has room. The same `seed` gives the same place.
ThrongResult throng_map_random(const struct ThrongMap *map,
                               float radius,
                               uint64_t seed,
                               struct ThrongSpot *spot);

// As `throng_map_random`, but at most `within` metres from a walkable place, and connected to it.
ThrongResult throng_map_random_near(const struct ThrongMap *map,
                                    struct ThrongVec3 around,
                                    float within,
                                    float radius,
                                    uint64_t seed,
                                    struct ThrongSpot *spot);

// Finds the first wall or obstacle on the way from a walkable place toward another. On a level the
// ray runs along the floor.
ThrongResult throng_map_raycast(const struct ThrongMap *map,
                                struct ThrongVec3 from,
                                struct ThrongVec3 to,
                                struct ThrongRayHit *hit);

// Gets whether a body of `radius` can get from one place to the other. No search is made, so the
// direction of one-way links is ignored.
ThrongResult throng_map_connects(const struct ThrongMap *map,
                                 struct ThrongVec3 from,
                                 struct ThrongVec3 to,
                                 float radius,
                                 ThrongBool *connects);

// Makes a finder for the paths that an agent of `radius` would walk. With a radius of 0 it finds the
// paths of a point, which on a grid run from cell to cell. `routing` may be null.
ThrongResult throng_path_finder_create(const struct ThrongMap *map,
                                       const struct ThrongRouting *routing,
                                       float radius,
                                       struct ThrongPathFinder **finder);

// Finds the path from `start` to `goal`.
ThrongResult throng_path_finder_find(struct ThrongPathFinder *finder,
                                     struct ThrongVec3 start,
                                     struct ThrongVec3 goal,
                                     struct ThrongPath *path);

// Frees a finder and its last path.
ThrongResult throng_path_finder_destroy(struct ThrongPathFinder *finder);

// Runs one task of a job.
ThrongResult throng_job_run(const struct ThrongJob *job, uint32_t task);

// Makes a world without agents. `settings` may be null.
ThrongResult throng_create(const struct ThrongSettings *settings,
                           struct ThrongSimulation **simulation);

// Makes the world of a scene file, whose trees may name `leaves`. `settings` may be null. The crowds
// count from 0 in the order of the file.
ThrongResult throng_create_from_scene(const char *path,
                                      const struct ThrongSettings *settings,
                                      const struct ThrongLeaf *leaves,
                                      size_t leaf_count,
                                      struct ThrongSimulation **simulation);

// Frees a simulation. No callback is called again, not even to halt an action. Threads of its own
// end soon afterwards, so do not unload the library at once.
ThrongResult throng_destroy(struct ThrongSimulation *simulation);

// Advances the world by one step.
ThrongResult throng_step(struct ThrongSimulation *simulation);

// Gets the counts of a simulation and of its last step.
ThrongResult throng_get_report(struct ThrongSimulation *simulation, struct ThrongReport *report);

// Gets a hash of all that changes as the simulation runs. It is equal for equal inputs on any
// threads, scheduler and CPU, but may differ between versions.
ThrongResult throng_get_hash(struct ThrongSimulation *simulation, uint64_t *hash);

// Makes a handle to the map with its obstacles as they are now, which later edits do not change.
// It is an error if the ground is open. While the handle lives, the next edit copies the map.
ThrongResult throng_map_from_simulation(struct ThrongSimulation *simulation,
                                        struct ThrongMap **map);

// Adds a crowd that has no agents yet. `crowd` may be null. First add the leaves and message types
// that its tree names.
ThrongResult throng_add_crowd(struct ThrongSimulation *simulation,
                              const struct ThrongCrowd *crowd,
                              ThrongCrowdId *id);

// Adds `count` agents to a crowd. Their ids are written to `ids`, unless it is null.
ThrongResult throng_spawn(struct ThrongSimulation *simulation,
                          ThrongCrowdId crowd,
                          const struct ThrongAgent *agents,
                          size_t count,
                          ThrongAgentId *ids);

// Adds `count` agents to a crowd at random places; it is an error if they do not fit. `scatter` may be
// null. Their ids are written to `ids`, unless it is null.
ThrongResult throng_scatter(struct ThrongSimulation *simulation,
                            ThrongCrowdId crowd,
                            const struct ThrongScatter *scatter,
                            size_t count,
                            ThrongAgentId *ids);

// Removes agents, and halts their actions.
ThrongResult throng_despawn(struct ThrongSimulation *simulation,
                            const ThrongAgentId *agents,
                            size_t count);

// Sends each agent to its goal by a path. Repeating an agent's current order costs nothing. A goal in
// a wall is not an error, but is unreachable.
ThrongResult throng_move_to(struct ThrongSimulation *simulation,
                            const ThrongAgentId *agents,
                            const struct ThrongVec3 *goals,
                            size_t count);

// Has the agents go to `target` by a path, wherever that moves, and stay within `reach` metres of its
// body, from 0 to 1,000. The order lasts until they get another, or the target is despawned.
ThrongResult throng_follow(struct ThrongSimulation *simulation,
                           const ThrongAgentId *agents,
                           size_t count,
                           ThrongAgentId target,
                           float reach);

// Has each agent keep to its velocity, as far as other agents, walls and its top speed allow. Such an
// agent takes no path and never arrives.
ThrongResult throng_move_at(struct ThrongSimulation *simulation,
                            const ThrongAgentId *agents,
                            const struct ThrongVec2 *velocities,
                            size_t count);

// Ends the agents' orders. They stand, and make way for others.
ThrongResult throng_stop(struct ThrongSimulation *simulation,
                         const ThrongAgentId *agents,
                         size_t count);

// Sets the positions to which the host has moved agents. They keep their velocities and paths. An
// agent that would be in a wall slides as far as it can.
ThrongResult throng_write_positions(struct ThrongSimulation *simulation,
                                    const ThrongAgentId *agents,
                                    const struct ThrongVec3 *positions,
                                    size_t count);

// Sets the agents' real velocities, which other agents' avoidance and limits on acceleration go by.
ThrongResult throng_write_velocities(struct ThrongSimulation *simulation,
                                     const ThrongAgentId *agents,
                                     const struct ThrongVec2 *velocities,
                                     size_t count);

// Puts an agent at a walkable place, at rest. It keeps its order.
ThrongResult throng_teleport(struct ThrongSimulation *simulation,
                             ThrongAgentId agent,
                             struct ThrongVec3 place);

// Has a kinematic body, such as a player, go straight to a walkable place in the next step. Others
// foresee its motion and make way.
ThrongResult throng_drive(struct ThrongSimulation *simulation,
                          ThrongAgentId agent,
                          struct ThrongVec3 place);

// Gives an agent a routing in place of its crowd's, and a new path by it. `routing` may be null.
ThrongResult throng_set_routing(struct ThrongSimulation *simulation,
                                ThrongAgentId agent,
                                const struct ThrongRouting *routing);

// Puts an agent that is on a hosted link at a share of the way across, from 0 to 1. With 1 it leaves the link in the next step.
ThrongResult throng_set_link_progress(struct ThrongSimulation *simulation,
                                      ThrongAgentId agent,
                                      float progress);

// Gets one agent. For many, the reads below are far faster.
ThrongResult throng_get_agent(struct ThrongSimulation *simulation,
                              ThrongAgentId agent,
                              struct ThrongAgentState *state);

// Reads the rest of an agent's path. Without a map, or until the path has been found, there is none.
ThrongResult throng_read_path(struct ThrongSimulation *simulation,
                              ThrongAgentId agent,
                              struct ThrongVec3 *waypoints,
                              size_t capacity,
                              size_t *count);

// Reads the id of every living agent, crowd after crowd. All reads of every agent share this order,
// which holds until an agent is spawned, is despawned or leaves.
ThrongResult throng_read_ids(struct ThrongSimulation *simulation,
                             ThrongAgentId *ids,
                             size_t capacity,
                             size_t *count);

// Reads every agent's position.
ThrongResult throng_read_positions(struct ThrongSimulation *simulation,
                                   struct ThrongVec3 *positions,
                                   size_t capacity,
                                   size_t *count);

// Reads every agent's velocity over the last step.
ThrongResult throng_read_velocities(struct ThrongSimulation *simulation,
                                    struct ThrongVec2 *velocities,
                                    size_t capacity,
                                    size_t *count);

// Reads the way that every agent faces, of unit length.
ThrongResult throng_read_facings(struct ThrongSimulation *simulation,
                                 struct ThrongVec2 *facings,
                                 size_t capacity,
                                 size_t *count);

// Reads the status of every agent's order.
ThrongResult throng_read_statuses(struct ThrongSimulation *simulation,
                                  ThrongStatus *statuses,
                                  size_t capacity,
                                  size_t *count);

// Reads the events of the last step, whose order is deterministic.
ThrongResult throng_read_events(struct ThrongSimulation *simulation,
                                struct ThrongEvent *events,
                                size_t capacity,
                                size_t *count);

// Adds an obstacle to the map. Agents heed it from the next step.
ThrongResult throng_add_obstacle(struct ThrongSimulation *simulation,
                                 const struct ThrongObstacle *obstacle,
                                 ThrongObstacleId *id);

// Gets the obstacle that has a name, such as one of a scene's.
ThrongResult throng_get_obstacle(struct ThrongSimulation *simulation,
                                 const char *name,
                                 ThrongObstacleId *id);

// Removes an obstacle. Agents that it had sent on a detour or cut off search for new paths.
ThrongResult throng_remove_obstacle(struct ThrongSimulation *simulation, ThrongObstacleId obstacle);

// Opens or closes an obstacle, which acts like removing or adding it.
ThrongResult throng_set_open(struct ThrongSimulation *simulation,
                             ThrongObstacleId obstacle,
                             ThrongBool is_open);

// Gets whether an obstacle is open.
ThrongResult throng_get_open(struct ThrongSimulation *simulation,
                             ThrongObstacleId obstacle,
                             ThrongBool *is_open);

// Reads a BehaviorTree.CPP XML file, and the files that it includes. `main_tree` is the ID of the tree
// to start from, or null for the one that the file names.
ThrongResult throng_behaviour_load(const char *path,
                                   const char *main_tree,
                                   struct ThrongBehaviour **behaviour);

// As `throng_behaviour_load`, from the text of such a file. The text cannot include other files.
ThrongResult throng_behaviour_from_xml(const char *xml,
                                       const char *main_tree,
                                       struct ThrongBehaviour **behaviour);

// Frees a handle. Crowds keep their trees.
ThrongResult throng_behaviour_destroy(struct ThrongBehaviour *behaviour);

// Gives a crowd another tree. All running nodes are halted. Agents start from the new root, and keep
// the values of the keys that both trees have.
ThrongResult throng_set_behaviour(struct ThrongSimulation *simulation,
                                  ThrongCrowdId crowd,
                                  const struct ThrongBehaviour *behaviour);

// Reads the files of all crowds' trees again, and replaces the trees that have changed. `crowds` gets
// the number of crowds that this affects.
ThrongResult throng_reload_behaviours(struct ThrongSimulation *simulation,
                                      size_t *crowds);

// Sets a key of an agent's blackboard.
ThrongResult throng_set_value(struct ThrongSimulation *simulation,
                              ThrongAgentId agent,
                              const char *key,
                              const struct ThrongValue *value);

// Gets a key of an agent's blackboard.
ThrongResult throng_get_value(struct ThrongSimulation *simulation,
                              ThrongAgentId agent,
                              const char *key,
                              struct ThrongValue *value);

// Adds a leaf. Do so before adding the crowds, or loading the saves, whose trees name it.
ThrongResult throng_add_leaf(struct ThrongSimulation *simulation, const struct ThrongLeaf *leaf);

// Gets the state of an actor.
ThrongResult throng_actor_get_state(const struct ThrongActor *actor,
                                    struct ThrongActorState *state);

// Gets the value of a port. The kind is `THRONG_VALUE_KIND_NONE` if the leaf or the tree lacks the
// port.
ThrongResult throng_actor_get_value(const struct ThrongActor *actor,
                                    const char *port,
                                    struct ThrongValue *value);

// Writes to an output port. Nothing happens if the tree binds no key to the port.
ThrongResult throng_actor_set_value(struct ThrongActor *actor,
                                    const char *port,
                                    const struct ThrongValue *value);

// Draws a number from 0 up to 1, which follows from the simulation's seed.
ThrongResult throng_actor_random(struct ThrongActor *actor, float *number);

// Sends an actor to `goal` by a path. Repeating its current order costs nothing.
ThrongResult throng_actor_move_to(struct ThrongActor *actor, struct ThrongVec3 goal);

// Ends an actor's order.
ThrongResult throng_actor_stop(struct ThrongActor *actor);

// Has an actor removed at the end of this step.
ThrongResult throng_actor_despawn(struct ThrongActor *actor);

// Publishes a message. The actor is the sender, unless the message names another.
ThrongResult throng_actor_publish(struct ThrongActor *actor, const struct ThrongMessage *message);

// Adds a type of message. The senses have built-in types: "seen", "lost", "heard" and "forgotten".
ThrongResult throng_add_message_type(struct ThrongSimulation *simulation,
                                     const struct ThrongMessageType *message_type);

// Queues a message for the next step, or for after its delay. It is an error if the queue is full.
ThrongResult throng_publish(struct ThrongSimulation *simulation,
                            const struct ThrongMessage *message);

// Makes a sound of up to 200 dB at a metre. If `maker` is 0, the sound belongs to all teams.
ThrongResult throng_make_sound(struct ThrongSimulation *simulation,
                               struct ThrongVec3 place,
                               float decibels,
                               ThrongAgentId maker);

// Has `handler` called for each message of the type called `name` that reaches `agent`. If `agent` is
// 0, it is called for every message of that type.
ThrongResult throng_subscribe(struct ThrongSimulation *simulation,
                              const char *name,
                              ThrongAgentId agent,
                              ThrongHandler handler,
                              void *user,
                              struct ThrongSubscription **subscription);

// Gets an argument of a message. The kind is `THRONG_VALUE_KIND_NONE` if the message's type lacks the
// argument.
ThrongResult throng_delivery_get_value(const struct ThrongDelivery *delivery,
                                       const char *argument,
                                       struct ThrongValue *value);

// Ends a subscription, whose handler is not called again. Do so between steps or in a handler.
ThrongResult throng_subscription_destroy(struct ThrongSubscription *subscription);

// Copies all that affects a simulation's future.
ThrongResult throng_snapshot_create(struct ThrongSimulation *simulation,
                                    struct ThrongSnapshot **snapshot);

// Writes a snapshot to a file as a save, whole or not at all. It holds the settings, map and trees too.
ThrongResult throng_snapshot_save(const struct ThrongSnapshot *snapshot,
                                  const char *path);

// Reads the bytes of a snapshot as a save.
ThrongResult throng_snapshot_read_bytes(const struct ThrongSnapshot *snapshot,
                                        uint8_t *bytes,
                                        size_t capacity,
                                        size_t *count);

// Frees a snapshot.
ThrongResult throng_snapshot_destroy(struct ThrongSnapshot *snapshot);

// Goes back, or forward, to a snapshot. The same inputs then give the same steps as before. Threads,
// leaves and subscriptions stay as they are, and no action is halted. Another simulation's snapshot is
// loaded as a save, which is slower.
ThrongResult throng_restore(struct ThrongSimulation *simulation,
                            const struct ThrongSnapshot *snapshot);

// Restores a save from a file. A new simulation needs only the host's leaves first.
ThrongResult throng_load(struct ThrongSimulation *simulation, const char *path);

// As `throng_load`, from memory.
ThrongResult throng_load_bytes(struct ThrongSimulation *simulation,
                               const uint8_t *bytes,
                               size_t count);

// Reads the lines of the map's walls, obstacles, polygons and links.
ThrongResult throng_read_map_lines(struct ThrongSimulation *simulation,
                                   struct ThrongLine *lines,
                                   size_t capacity,
                                   size_t *count);

// Reads the lines of an agent's body, velocity, path and cone of sight.
ThrongResult throng_read_agent_lines(struct ThrongSimulation *simulation,
                                     ThrongAgentId agent,
                                     struct ThrongLine *lines,
                                     size_t capacity,
                                     size_t *count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* THRONG_H */
