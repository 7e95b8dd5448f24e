#include "host/training/schedule.hpp"

#include <numeric>
#include <queue>

namespace sanchor {
namespace {

enum Stream { kShuffle = 1, kAugment, kChunks };  // the initial weights have stream 0

void augment(Draw& draw, const Recipe& recipe, Random random) {
  const auto scale =
      static_cast<float>(recipe.least_scale * std::pow(recipe.most_scale / recipe.least_scale, random[0].uniform()));
  draw.x_axis = {scale, 0};
  draw.y_axis = {0, recipe.mirror && random[1].uniform() < 0.5F ? -scale : scale};
  if (recipe.rotate) {
    const float angle = float(2 * M_PI) * random[16].uniform();
    for (Vec<float>* axis : {&draw.x_axis, &draw.y_axis}) *axis = out_of(*axis, {std::cos(angle), std::sin(angle)});
  }
  draw.noise_m =
      random[2].uniform() < recipe.noisy_share ? static_cast<float>(recipe.most_noise_m) * random[3].uniform() : 0;
  draw.seed = random[4].bits();
  if (recipe.model.goal == 0 && random[5].uniform() < recipe.encounter_share) {
    draw.source = Draw::kEncounter, draw.people = 2;
    draw.weight = 1.0F / static_cast<float>(recipe.batch);
    draw.noise_m /= 8;  // more would hide which side is nearer
  }
}

template <class T>
void shuffle(std::vector<T>& items, Random random) {
  for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[random[i].bits() % (i + 1)]);
}

Index parts_of(double whole, double most) { return static_cast<Index>(std::ceil(whole / most)); }

}  // namespace

Pools::Pools(std::vector<RecordingSize> sizes, double resident_people, int batch) {
  constexpr double kPoolsInMemory = 4, kChunksInPool = 16;  // one pool in use and one being put together, with room
  double people = 0;
  for (const RecordingSize& size : sizes) scenes_ += size.scenes, people += static_cast<double>(size.people);
  const bool streams = people > resident_people;
  const double pool_people = resident_people / kPoolsInMemory;
  const Index pools = streams ? parts_of(people, pool_people) : 1;
  pool_scenes_ = (scenes_ + pools * batch - 1) / (pools * batch) * batch;
  for (std::size_t recording = 0; recording < sizes.size(); ++recording) {
    const auto [scenes, its_people] = sizes[recording];
    const Index stride =
        std::min(scenes, streamed() ? parts_of(static_cast<double>(its_people), pool_people / kChunksInPool) : 1);
    for (Index first = 0; first < stride; ++first)
      chunks_.push_back({recording, first, stride, (scenes - first + stride - 1) / stride});
  }
}

std::vector<Piece> Pools::pieces(Index pool, Random order) const {
  if (!streamed()) return chunks_;
  std::vector<Piece> line = chunks_, pieces;
  shuffle(line, order);
  Index start = -pool * pool_scenes_;  // of a chunk, from the start of the pool
  for (const auto& [recording, first, stride, count] : line) {
    const Index from = std::max<Index>(0, -start), to = std::min(count, pool_scenes_ - start);
    if (from < to) pieces.push_back({recording, first + from * stride, stride, to - from});
    start += count;
  }
  std::ranges::stable_sort(pieces, {}, &Piece::recording);
  return pieces;
}

Index Schedule::end_of_pool(Index step) const {
  const Index in_epoch = step % steps_per_epoch();
  return step - in_epoch + std::min(steps_per_epoch(), (in_epoch / steps_per_pool() + 1) * steps_per_pool());
}

std::vector<Piece> Schedule::pieces(Index step) const {
  return pools_.pieces(step % steps_per_epoch() / steps_per_pool(),
                       Random(recipe_.seed)[kChunks][step / steps_per_epoch()]);
}

AdamStep Schedule::adam(Index step) const {
  const auto done = static_cast<double>(step + 1);
  const double warm = std::min(1.0, done / std::max(1, recipe_.warmup_steps));
  const double fall =
      recipe_.cosine ? (1 + std::cos(M_PI * static_cast<double>(step) / static_cast<double>(steps()))) / 2 : 1;
  return {float(recipe_.rate * warm * fall), float(recipe_.weight_decay), float(recipe_.max_gradient_norm),
          float(1 / (1 - std::pow(AdamStep::kFirstDecay, done))),
          float(1 / (1 - std::pow(AdamStep::kSecondDecay, done)))};
}

std::vector<Draw> Schedule::draws(Index step, const TrainingScenes& pool) {
  const Index epoch = step / steps_per_epoch(), start = step % steps_per_epoch() * recipe_.batch;
  const Random random(recipe_.seed);
  if (shuffled_until_ != end_of_pool(step)) {
    shuffled_until_ = end_of_pool(step);
    order_.resize(pool.size());
    std::iota(order_.begin(), order_.end(), 0);
    shuffle(order_, random[kShuffle][epoch * pools_.count() + start / pools_.pool_scenes()]);
  }
  std::vector<Draw> draws;
  int first = 0;
  for (Index place = start; place < start + recipe_.batch; ++place) {
    Draw& draw = draws.emplace_back(Draw{.first = first});
    if (place >= pools_.scenes()) continue;
    const Index scene = order_[place % pools_.pool_scenes()];
    draw.source = pool.offsets[scene];
    draw.people = static_cast<int>(pool.offsets[scene + 1] - draw.source);
    draw.weight = pool.weights[scene] / static_cast<float>(recipe_.batch);
    augment(draw, recipe_, random[kAugment][epoch][place]);
    first += draw.people;
  }
  return draws;
}

std::vector<Draw> share_of(std::vector<Draw> draws, int rank, int ranks) {
  if (ranks == 1) return draws;
  // Half as many again as an equal number, which leaves room to even out a few large scenes with many small ones.
  const Index most_scenes = (3 * std::ssize(draws) + 2 * ranks - 1) / (2 * ranks);
  using Load = std::tuple<int, int, int>;  // people, scenes, rank
  std::priority_queue<Load, std::vector<Load>, std::greater<>> with_room;
  for (int each = 0; each < ranks; ++each) with_room.emplace(0, 0, each);
  std::vector<Draw> share;
  int most_people = 0;
  std::ranges::stable_sort(draws, std::greater(), &Draw::people);
  for (Draw draw : draws) {
    if (draw.people == 0) break;
    const auto [people, scenes, taker] = with_room.top();
    with_room.pop();
    if (scenes + 1 < most_scenes) with_room.emplace(people + draw.people, scenes + 1, taker);
    draw.first = people;
    if (taker == rank) share.push_back(draw);
    most_people = std::max(most_people, people + draw.people);
  }
  share.resize(most_scenes + 1, Draw{.first = most_people});
  return share;
}

}  // namespace sanchor
