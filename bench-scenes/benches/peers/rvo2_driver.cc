// Steps RVO2 on agents that the benchmark sends, with the settings of the `open` scene.
//
// Input: the number of agents, "x y goal_x goal_y" for each, then any number of step counts.
// A count above 0 is answered with the seconds spent in doStep; 0 with every position.

#include <chrono>
#include <cstdio>
#include <vector>

#include "RVO.h"

int main() {
  const float speed = 1.4F;
  RVO::RVOSimulator simulator;
  simulator.setTimeStep(0.1F);
  simulator.setAgentDefaults(3.0F, 10, 2.0F, 2.0F, 0.25F, speed);

  std::size_t count = 0;
  if (std::scanf("%zu", &count) != 1) return 1;
  std::vector<RVO::Vector2> goals;
  for (std::size_t agent = 0; agent < count; ++agent) {
    float x, y, goalX, goalY;
    if (std::scanf("%f %f %f %f", &x, &y, &goalX, &goalY) != 4) return 1;
    simulator.addAgent(RVO::Vector2(x, y));
    goals.emplace_back(goalX, goalY);
  }

  for (int steps = 0; std::scanf("%d", &steps) == 1;) {
    std::chrono::duration<double> spent{0};
    for (int step = 0; step < steps; ++step) {
      for (std::size_t agent = 0; agent < count; ++agent) {
        const RVO::Vector2 way = goals[agent] - simulator.getAgentPosition(agent);
        simulator.setAgentPrefVelocity(agent, RVO::normalize(way) * speed);
      }
      const auto start = std::chrono::steady_clock::now();
      simulator.doStep();
      spent += std::chrono::steady_clock::now() - start;
    }
    if (steps > 0) std::printf("%.9f", spent.count());
    for (std::size_t agent = 0; steps == 0 && agent < count; ++agent) {
      const RVO::Vector2 &position = simulator.getAgentPosition(agent);
      std::printf("%.9g %.9g ", position.x(), position.y());
    }
    std::printf("\n");
    std::fflush(stdout);
  }
}
