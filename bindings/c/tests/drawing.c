// Lines for a renderer.

#include "support.h"

static double length_of(const ThrongLine *lines, size_t count, ThrongLineKind kind) {
    double length = 0;
    for (const ThrongLine *line = lines; line < lines + count; line++) {
        length +=
            line->kind == kind ? hypot(line->to.x - line->from.x, line->to.y - line->from.y) : 0;
    }
    return length;
}

int main(void) {
    ThrongSimulation *simulation = world(ROOMS);
    ThrongLine lines[256] = {SIZED(ThrongLine)};
    size_t count;
    OK(throng_read_map_lines(simulation, lines, COUNT(lines), &count));
    NEAR(length_of(lines, count, THRONG_LINE_KIND_WALL), 4 * 10 + 2 * 8, 0.01);
    CHECK(length_of(lines, count, THRONG_LINE_KIND_MESH) > 0);

    ThrongCrowd eyes = SIZED(ThrongCrowd, .radius = 0.5f, .sight_range = 1, .sight_angle = 90);
    ThrongAgentId agent = spawn(simulation, crowd_of(simulation, &eyes), 2, 1);
    OK(throng_move_to(simulation, &agent, &AT(2, 9), 1));
    run(simulation, 10);
    OK(throng_read_agent_lines(simulation, agent, lines, COUNT(lines), &count));
    NEAR(length_of(lines, count, THRONG_LINE_KIND_BODY), 3.14, 0.1);
    NEAR(length_of(lines, count, THRONG_LINE_KIND_VELOCITY), 1.4, 0.01);
    NEAR(length_of(lines, count, THRONG_LINE_KIND_PATH), 8 - 1.4, 0.01);
    NEAR(length_of(lines, count, THRONG_LINE_KIND_SIGHT), 2 + 3.14 / 2, 0.1);
    OK(throng_destroy(simulation));
}
