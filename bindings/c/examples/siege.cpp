// A siege, whose rules are in the host. siege.rs and siege.py print the same.
// Its argument is the path of docs/examples/siege/siege.toml.

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

#include <throng.h>

namespace {

constexpr uint32_t RAIDERS = 0, GUARDS = 1; // Each is a crowd and a team.
constexpr ThrongVec3 WEAK_SPOT{30, 15, NAN}, TAR{24, 15, NAN}, CHAPEL{35, 15, NAN};

void must(ThrongResult result) {
    if (result != THRONG_RESULT_OK) throw std::runtime_error(throng_last_error());
}

// A struct of Throng's, with all its defaults.
template <class Struct> Struct sized() {
    Struct made{};
    made.size = sizeof made;
    return made;
}

ThrongQuery within(ThrongVec3 centre, float radius) {
    auto query = sized<ThrongQuery>();
    query.from = centre;
    query.radius = radius;
    return query;
}

ThrongQuery nearest(ThrongVec3 place, uint32_t count) {
    auto query = sized<ThrongQuery>();
    query.shape = THRONG_SHAPE_NEAREST;
    query.from = place;
    query.limit = count;
    return query;
}

// The raiders that a query finds, nearest first. They are copied, since the next query ends the list.
std::vector<ThrongAgentId> raiders(ThrongSimulation *simulation, ThrongQuery query) {
    query.teams = 1 << RAIDERS;
    auto hits = sized<ThrongHits>();
    must(throng_query(simulation, &query, 1, &hits));
    return {hits.agents, hits.agents + hits.count};
}

ThrongVec3 position_of(ThrongSimulation *simulation, ThrongAgentId agent) {
    auto state = sized<ThrongAgentState>();
    must(throng_get_agent(simulation, agent, &state));
    return state.position;
}

size_t count_picks(ThrongSimulation *simulation) {
    size_t count = 0, picks = 0;
    must(throng_read_agents_of(simulation, GUARDS, nullptr, 0, &count));
    std::vector<ThrongAgentId> guards(count);
    must(throng_read_agents_of(simulation, GUARDS, guards.data(), count, &count));
    for (auto guard : guards) {
        auto value = sized<ThrongValue>();
        must(throng_get_value(simulation, guard, "picks", &value));
        picks += static_cast<size_t>(value.number);
    }
    return picks;
}

void play(ThrongSimulation *simulation) {
    int wall = 1500; // The blows that it can take.
    size_t slows = 0, knocks = 0, converts = 0, breaches = 0;

    for (int tick = 1; tick <= 400; tick++) {
        must(throng_step(simulation));

        // Each raider at the weak spot strikes it, until it falls.
        if (wall > 0) {
            wall -= static_cast<int>(raiders(simulation, within(WEAK_SPOT, 3)).size());
            if (wall <= 0) {
                const ThrongVec2 corners[] = {{29, 13}, {32, 17}};
                auto breach = sized<ThrongOutline>();
                breach.corners = corners;
                breach.corner_count = 2;
                must(throng_set_walkable(simulation, &breach, true));
                breaches++;
            }
        }

        // Tar slows those whom it hits for good.
        if (tick % 50 == 0) {
            auto tarred = raiders(simulation, within(TAR, 3));
            std::vector<float> speeds(tarred.size(), 1);
            must(throng_set_attribute(simulation, "speed", tarred.data(), speeds.data(), tarred.size()));
            slows += tarred.size();
        }

        // A stone falls on the raider nearest to the weak spot, and scatters those round them.
        if (tick % 30 == 0) {
            for (auto target : raiders(simulation, nearest(WEAK_SPOT, 1))) {
                auto centre = position_of(simulation, target);
                for (auto agent : raiders(simulation, within(centre, 2.5))) {
                    auto position = position_of(simulation, agent);
                    ThrongVec2 away{3 * (position.x - centre.x), 3 * (position.y - centre.y)};
                    must(throng_apply_impulse(simulation, &agent, &away, 1, 0));
                    knocks++;
                }
            }
        }

        // The priest wins over the nearest raider that he can see.
        if (tick % 10 == 0) {
            auto query = within(CHAPEL, 6);
            query.in_sight = true;
            query.limit = 1;
            auto won = raiders(simulation, query);
            must(throng_transfer(simulation, won.data(), won.size(), GUARDS));
            converts += won.size();
        }
    }

    size_t picks = count_picks(simulation);
    auto report = sized<ThrongReport>();
    uint64_t hash = 0;
    must(throng_get_report(simulation, &report));
    must(throng_get_hash(simulation, &hash));
    std::printf("%zu slowed, %zu knocked back, %zu converted, ", slows, knocks, converts);
    std::printf("%zu targets picked, %zu breach\n", picks, breaches);
    std::printf("%" PRIu64 " agents left, hash %016" PRIx64 "\n", report.agents, hash);
    if (!(slows && knocks && converts && picks && breaches)) {
        throw std::runtime_error("a rule never came into play");
    }
}

} // namespace

int main(int count, char **arguments) try {
    if (count != 2) throw std::runtime_error("usage: siege SCENE");
    ThrongSimulation *simulation = nullptr;
    must(throng_create_from_scene(arguments[1], nullptr, nullptr, 0, &simulation));
    std::unique_ptr<ThrongSimulation, decltype(&throng_destroy)> owner(simulation, throng_destroy);
    play(simulation);
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
