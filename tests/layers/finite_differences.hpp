// Checks a model's gradient, tensor by tensor, against central differences in double.
#pragma once

#include "kernels/cpu/cpu.hpp"
#include "layers/backprop.hpp"
#include "tests/layers/fixtures.hpp"
#include "tests/testing.hpp"

namespace sanchor::testing {

// Once `frozen`, a closed loop's steps keep the inputs that they last had, since the gradient treats those as
// constants.
struct FreezingCpu : Cpu<Fp64> {
  bool frozen = false;

  template <class Op>
  void run(Op op) {
    if constexpr (requires { op.next; })
      if (frozen) op.next = nullptr;
    Cpu::run(op);
  }
};

inline void check_gradient(const ModelConfig& config, const Objective& objective, const TrainingScenes& scenes) {
  FreezingCpu device;
  Scratch<FreezingCpu> scratch(device);
  Network<FreezingCpu> network(device, random_weights(config, 3), Purpose::training);
  const Index size = network.layout.size;
  const std::vector<Draw> draws = draw_all(scenes);
  const auto gradient_and_loss = [&] {
    std::vector<double> gradient(size + kWidthBlock);
    network.repack();
    scratch.rewind();
    // Three people more than there are, as a GPU's padded batch has.
    const Batch<double> batch = assemble_batch(scratch, ResidentScenes::on_host(scenes), objective, draws.data(),
                                               int(draws.size()), scenes.offsets.back() + 3);
    Backprop<FreezingCpu>::add(network, scratch, objective, batch, gradient.data());
    return gradient;
  };
  const std::vector<double> gradient = gradient_and_loss();
  device.frozen = true;

  std::vector<double> padding(gradient.begin(), gradient.begin() + size);
  for (const NamedTensor& tensor : network.layout.tensors) {
    INFO(tensor.name);
    const std::vector<double> own = tensor_of(tensor, gradient);
    const Index loss = size + tensor.name.starts_with("discriminator");  // which has a loss of its own
    // Along a random direction, which weighs every element, and along the one of largest gradient.
    const Index largest = std::ranges::max_element(own, {}, [](double g) { return std::abs(g); }) - own.begin();
    for (const bool random : {true, false}) {
      const auto direction = [&](Index i) { return random ? Random(5)[i].uniform() - 0.5 : double(i == largest); };
      const auto move = [&](double by) {
        tensor.each([&](Index i, Index at) { network.parameters[at] += by * direction(i); });
      };
      constexpr double kStep = 1e-7;
      double analytic = 0;
      tensor.each([&](Index i, Index /*at*/) { analytic += own[i] * direction(i); });
      move(kStep);
      const double above = gradient_and_loss()[loss];
      move(-2 * kStep);
      const double below = gradient_and_loss()[loss];
      move(kStep);
      CHECK((above - below) / (2 * kStep) == Approx(analytic).epsilon(1e-5).margin(2e-7));
    }
    const bool is_summary = tensor.name.starts_with("summary");
    if (objective.closed_loop || !is_summary) CHECK(std::abs(own[largest]) > 1e-4);
    tensor.each([&](Index /*i*/, Index at) { padding[at] = 0; });
  }
  CHECK(std::ranges::count(padding, 0.0) == size);
}

}  // namespace sanchor::testing
