// What a choice is made from: the rules, the two neural terms of the utility, and the residual head.
#pragma once

#include "layers/recurrence.hpp"

namespace sanchor {

template <class Device>
class Chooser {
 public:
  using P = typename Device::P;
  using T = typename P::Real;
  using Operand = typename P::Operand;

  explicit Chooser(const Pass<Device>& pass)
      : pass_(pass),
        slots_(pass.layout().slots),
        head_{pass.template take<T>("heads", pass.kept, head_width(slots_)), head_width(slots_)},
        social_{pass.template take<T>("heads", pass.network().social ? pass.kept : 0, slots_), slots_},
        rules_(pass.template take<T>("rules", pass.kept, kRules * slots_)) {
    Device& device = pass.stage.scratch.device();
    const Index items = pass.kept * pass.rows;
    if (!pass.network().head) device.zero(head_.data, items * head_width(slots_) * sizeof(T));
    if (pass.network().rule_mask == 0) device.zero(rules_, items * kRules * slots_ * sizeof(T));
  }

  // The first step's choices onward.
  Choices<T> choices(int step) const {
    const Network<Device>& network = pass_.network();
    const Index row = pass_.row_of(step);
    return {network.anchors, network.at(network.layout.coefficients), rules_ + row * kRules * slots_,
            head_.from(row), social_ ? social_.from(row) : social_,   T(network.config.residual_bound_m)};
  }

  // With `moves_only`, leaves out the Gaussians and the summary.
  void forward(int step, int count, bool moves_only) const {
    const Network<Device>& network = pass_.network();
    const Layout& layout = network.layout;
    const Index row = pass_.row_of(step), items = count * pass_.rows;
    if (network.head)
      pass_.run(Linear<P, T>{head_.from(row), pass_.hidden_after(step), network.head, items, layout.hidden_width,
                             moves_only ? kSigmaX * slots_ : head_width(slots_), network.at(layout.head_bias)});
    if (social_)
      pass_.run(
          Linear<P, T>{social_.from(row), pass_.pooled_of(step), network.social, items, layout.pool_width, slots_});
    if (network.rule_mask != 0)
      pass_.run(
          ApplyRules<P>{rules_ + row * kRules * slots_, pass_.sight(step, count), network.anchors, network.rule_mask});
  }

  ChoiceGradients<P> make_gradients() const {
    return {{pass_.template take<Operand>("head gradient", pass_.steps, head_width(slots_)), head_width(slots_)},
            pass_.template take<T>("head gradient", pass_.steps, kRules)};
  }

  OutputGradient<T> backward(const ChoiceGradients<P>& d, T* gradient) const {
    const Network<Device>& network = pass_.network();
    const Layout& layout = network.layout;
    const Index items = pass_.items();
    const int width = head_width(slots_), hidden = layout.hidden_width, pool = layout.pool_width;
    pass_.run(ColumnSums<P, T>{gradient + layout.coefficients.offset, {d.d_coefficients, kRules}, items, kRules});
    if (!network.head) return {};
    pass_.run(ColumnSums<P, Operand>{gradient + layout.head_bias.offset, d.d_head, items, width});
    pass_.run(WeightGradient<P>{layout.head.in(gradient), pass_.hidden_after(0), d.d_head, items, hidden, width});
    const Rows<T> d_hidden{pass_.template take<T>("head gradient", pass_.steps, hidden), hidden};
    pass_.run(Linear<P, T>{d_hidden, d.d_head, network.head_to_hidden, items, width, hidden});
    if (!social_) return {d_hidden.data};

    pass_.run(WeightGradient<P>{layout.social.in(gradient), pass_.pooled_of(0), d.d_head, items, pool, slots_});
    const Rows<T> d_pooled{pass_.template take<T>("head gradient", pass_.steps, pool), pool};
    pass_.run(Linear<P, T>{d_pooled, d.d_head, network.social_to_pool, items, slots_, pool});
    return {d_hidden.data, d_pooled};
  }

 private:
  const Pass<Device>& pass_;
  int slots_;
  Rows<T> head_, social_;
  T* rules_;
};

}  // namespace sanchor
