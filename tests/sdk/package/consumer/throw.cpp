// Aims a ball off the ground and a wall at a target, and fails if it misses.
#include <iostream>
#include <saltus/optimize.hpp>

int main() {
  const saltus::Scene scene = saltus::Scene::parse(R"(
    world = { gravity = [0, -9.8], duration = 0.6, steps = 288 }
    contact.restitution = 0.92
    body.ball = { shape = "sphere", radius = 0.1, position = [-0.5, 1], velocity = [5, -5] }
    plane.ground.normal = [0, 1]
    plane.wall = { normal = [-1, 0], point = [1.75, 0] }
    loss.miss = { type = "target", of = "ball.position", value = [-2, 1.5] }
    optimize.variables = ["ball.velocity"])");
  const double loss = saltus::optimize(scene).result.loss;
  std::cout << "loss " << loss << '\n';
  return loss < 1e-12 ? 0 : 1;
}
