// Grid pooling on the CPU. Only the filled cells are listed, and each adds its rows of the table to sums that stay in
// registers. With few neighbours those rows come from L2, which bounds it. In a crowd, a tile of items shares one strip
// of the table after another in L1. Both ways add in the same order, and so give the same bits.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/cpu/matrix.hpp"

namespace sanchor::cpu {

constexpr int kBandCells = kStripDepth / 3;  // the cells whose rows of the table fill a strip
constexpr int kPoolTile = 64;                // items

template <class T>
struct alignas(4 * sizeof(T)) FilledCell {
  T value[3];  // by channel, not yet scaled by `Grid::weight`
  int row;     // its first in the table
};

// The grids of a tile of items, each as a list of its filled cells in order. It lies in `room` cells of memory.
template <class T>
class GridTile {
 public:
  using Cells = std::span<const FilledCell<T>>;

  static int bands_of(const Grid<T>& grid) { return (grid.side * grid.side + kBandCells - 1) / kBandCells; }
  static Index room(const Grid<T>& grid) { return Index{bands_of(grid)} * (kBandCells + 1) * (kPoolTile + 1); }

  GridTile(const Grid<T>& grid, FilledCell<T>* memory)
      : grid_(grid),
        bands_(bands_of(grid)),
        sums_(memory),
        lists_(sums_ + bands_ * kBandCells),
        starts_(reinterpret_cast<int*>(lists_ + kPoolTile * bands_ * kBandCells)) {
    std::fill_n(sums_, bands_ * kBandCells, FilledCell<T>{});
    starts_[0] = 0;
  }

  int bands() const { return bands_; }
  T weight(int place) const { return weights_[place]; }
  Cells cells(int place, int first_band, int last_band) const {
    return {lists_ + starts_[place * bands_ + first_band], lists_ + starts_[place * bands_ + last_band]};
  }
  int filled_before(int place) const { return starts_[place * bands_]; }

  // The places of a tile are filled in order, from 0.
  void fill(int place, const Sight<T>& sight, Index item) {
    unsigned filled[Grid<T>::kMaxSide * Grid<T>::kMaxSide / kBandCells];
    std::fill_n(filled, bands_, 0);
    weights_[place] = grid_.weight(sight.sees(item) ? add_others(sight, item, filled) : 0);
    int count = filled_before(place);
    for (int band = 0; band < bands_; ++band) {
      each_bit(filled[band], [&](int bit) {
        const int cell = band * kBandCells + bit;
        lists_[count] = std::exchange(sums_[cell], {});
        lists_[count++].row = cell * grid_.channels;
      });
      starts_[place * bands_ + band + 1] = count;
    }
  }

 private:
  // Returns their number.
  int add_others(const Sight<T>& sight, Index item, unsigned* filled) {
    const Body<T> self = sight.selves[item];
    const Vec<T> heading = sight.frames[item].heading;
    const Grid<T> grid = grid_;
    int people = 0;
    sight.each_glance(item, Solo(), [&](const auto& others) {
      unsigned cells[kLanes];
      T x[kLanes], y[kLanes];
      const unsigned inside = Solo().lanes_where([&](int i) {
        const auto entry = grid.place(self, heading, others[i]);
        cells[i] = entry.cell, x[i] = entry.velocity.x, y[i] = entry.velocity.y;
        return entry.cell >= 0;
      });
      each_bit(inside, [&](int i) {
        using Quad = typename VectorOf<T, sizeof(FilledCell<T>)>::Type;
        *reinterpret_cast<Quad*>(sums_ + cells[i]) += Quad{x[i], y[i], 1, 0};
        filled[cells[i] / kBandCells] |= 1U << cells[i] % kBandCells;
        ++people;
      });
    });
    return people;
  }

  Grid<T> grid_;
  int bands_;
  FilledCell<T>*sums_, *lists_;  // `sums_` is one whole grid, and zero between items
  int* starts_;                  // [places][bands] in `lists_`, and the end
  T weights_[kPoolTile];
};

// out[Columns] += the cells' values x their rows of `table`, whose row 0 is `first_row` of the whole.
template <int Columns, int Channels, class T, class Bytes>
void add_cells(Bytes bytes, T* out, std::span<const FilledCell<T>> cells, Rows<const T> table, int first_row) {
  using Vector = typename VectorOf<T, bytes>::Type;
  constexpr int kVectors = Columns * sizeof(T) / bytes;
  Vector sums[kVectors];
  for (int v = 0; v < kVectors; ++v) sums[v] = reinterpret_cast<Vector*>(out)[v];
  for (const FilledCell<T>& cell : cells)
    for (int channel = 0; channel < Channels; ++channel) {
      const auto* row = reinterpret_cast<const Vector*>(table[cell.row - first_row + channel]);
      for (int v = 0; v < kVectors; ++v) sums[v] += cell.value[channel] * row[v];
    }
  for (int v = 0; v < kVectors; ++v) reinterpret_cast<Vector*>(out)[v] = sums[v];
}

// Adds `Columns` of the products of a tile's grids to its rows of the output.
template <int Columns, int Channels, class T>
__attribute__((noinline)) void add_grids(std::span<T* const> out, const GridTile<T>& grids, Rows<const T> table,
                                         int rows, int column) {
  vectorised<T>([&](auto bytes) {
    const int places = static_cast<int>(out.size());
    if (grids.filled_before(places) * Channels < 4 * rows) {  // too few uses of each row to pay for its copy
      for (int place = 0; place < places; ++place)
        add_cells<Columns, Channels>(bytes, out[place] + column, grids.cells(place, 0, grids.bands()),
                                     table.from(0, column), 0);
      return;
    }
    alignas(64) T strip[kBandCells * Channels * Columns];
    for (int band = 0, first = 0; band < grids.bands(); ++band, first += kBandCells * Channels) {
      pack_columns<Columns>(strip, table.from(first, column), std::min(kBandCells * Channels, rows - first));
      for (int place = 0; place < places; ++place)
        add_cells<Columns, Channels>(bytes, out[place] + column, grids.cells(place, band, band + 1),
                                     Rows<const T>{strip, Columns}, first);
    }
  });
}

template <class P>
void run(const Pool<P>& op, CpuContext& context) {
  using T = typename P::Real;
  const Index room = GridTile<T>::room(op.grid);
  auto* const memory = context.borrow<FilledCell<T>>(context.threads * room);
  const auto add_strip = op.grid.channels == 3 ? add_grids<kStrip, 3, T> : add_grids<kStrip, 2, T>;
  const auto add_panel = op.grid.channels == 3 ? add_grids<kPanel, 3, T> : add_grids<kPanel, 2, T>;
  share_out<T>(context, op.sight.items(), 8, [&](Index first, Index last, int thread) {
    GridTile<T> grids(op.grid, memory + thread * room);
    T* rows[kPoolTile];
    for (Index tiles = (last - first + kPoolTile - 1) / kPoolTile; tiles > 0; --tiles) {
      const std::span<T* const> out(rows, (last - first) / tiles);
      for (int place = 0; place < std::ssize(out); ++place) {
        const Index item = op.sight.nearby_item(first++);
        grids.fill(place, op.sight, item);
        rows[place] = op.out[item];
        Solo().each(op.width, [&](int u) { rows[place][u] = 0; });
      }
      for (int column = 0; column < op.width;) {
        const bool wide = column + kStrip <= op.width;
        (wide ? add_strip : add_panel)(out, grids, {op.table, op.width}, op.grid.inputs(), column);
        column += wide ? kStrip : kPanel;
      }
      for (int place = 0; place < std::ssize(out); ++place) {
        T *const row = out[place], weight = grids.weight(place);
        Solo().each(op.width, [&](int u) { row[u] = math::relu(op.bias[u] + weight * row[u]); });
      }
    }
  });
}

template <class P>
void run(const PoolGradient<P>& op, CpuContext& context) {
  using T = typename P::Real;
  const int width = op.width, channels = op.grid.channels;
  GridTile<T> grids(op.grid, context.borrow<FilledCell<T>>(GridTile<T>::room(op.grid)));
  vectorised<T>([&](auto /*bytes*/) {
    for (Index item = 0; item < op.sight.items(); ++item) {
      const T* d_out = op.d_out[item];
      grids.fill(0, op.sight, item);
      for (const FilledCell<T>& cell : grids.cells(0, 0, grids.bands()))
        for (int channel = 0; channel < channels; ++channel) {
          const T value = grids.weight(0) * cell.value[channel];
          T* d_row = op.d_table + Index{cell.row + channel} * width;
          Solo().each(width, [&](int u) { d_row[u] += value * d_out[u]; });
        }
    }
  });
}

template <class P>
void run(const SortIntoCells<P>& op, CpuContext& context) {
  using T = typename P::Real;
  struct Pair {
    std::uint64_t key;
    int person;
  };
  auto* const keys = context.borrow<std::uint64_t>(4 * op.people);
  auto* const pairs = reinterpret_cast<Pair*>(keys + op.people);
  auto* const order = reinterpret_cast<int*>(keys + 3 * op.people);
  for (int person = 0; person < op.people; ++person) pairs[person] = {op.key(person), person};
  std::sort(pairs, pairs + op.people,
            [](Pair a, Pair b) { return a.key != b.key ? a.key < b.key : a.person < b.person; });
  for (Index rank = 0; rank < op.people; ++rank) keys[rank] = pairs[rank].key, order[rank] = pairs[rank].person;
  share_out<T>(context, op.people, 256, [&](Index first, Index last, int /*thread*/) {
    for (Index rank = first; rank < last; ++rank) op.link(rank, keys, order);
  });
}

}  // namespace sanchor::cpu
