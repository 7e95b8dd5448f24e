#include "layers/reference.hpp"

#include "kernels/cpu/cpu.hpp"
#include "layers/backprop.hpp"
#include "layers/forecast.hpp"

namespace sanchor {

void reference_forecast(const Weights& weights, const ForecastJob& job) {
  Cpu<Fp64> device;
  Scratch scratch(device);
  forecast_by_layers(Network(device, weights, Purpose::forecasting), scratch, job);
}

std::vector<double> reference_gradient(const Weights& weights, const Objective& objective, const TrainingScenes& scenes,
                                       std::span<const Draw> draws) {
  Cpu<Fp64> device;
  Scratch scratch(device);
  const Network network(device, weights, Purpose::training);
  std::vector<double> gradient(network.layout.size + kWidthBlock);
  for (const Draw& draw : draws) {
    if (draw.people == 0) continue;
    scratch.rewind();
    const auto batch = assemble_batch(scratch, ResidentScenes::on_host(scenes), objective, &draw, 1, draw.people);
    Backprop<Cpu<Fp64>>::add(network, scratch, objective, batch, gradient.data());
  }
  gradient.resize(network.layout.size);
  return gradient;
}

}  // namespace sanchor
