#include "host/explanation/activation_maps.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace sanchor {
namespace {

constexpr double kMapsWidth = 668, kCardsTop = 326, kCardWidth = 104, kCardHeight = 110, kCardGap = 4;
constexpr int kRuleColumns = 5;
constexpr double kDegree = std::numbers::pi / 180, kHalfFan = 62 * kDegree;

// Anchors as the cells of a fan that opens upward. The cells are of equal size, whatever the anchors' own spacing.
struct Fan {
  Point centre;
  double inner, outer;
  int rings, turns;

  // `turn` and `ring` count cell edges, from the right and from the inside.
  Point at(double turn, double ring) const {
    const double angle = kHalfFan * (1 - 2 * turn / turns);
    return centre + Point{std::sin(angle), -std::cos(angle)} * radius(ring);
  }
  double radius(double ring) const { return inner + (outer - inner) * ring / rings; }
  Point middle(int anchor) const {
    const int ring = anchor / turns;
    return at(anchor % turns + 0.5, ring + 0.5);
  }

  std::string outline(int anchor) const {
    const int turn = anchor % turns, ring = anchor / turns;
    const Point a = at(turn, ring), b = at(turn, ring + 1), c = at(turn + 1, ring + 1), d = at(turn + 1, ring);
    return fmt::format(
        "M{:.1f} {:.1f}L{:.1f} {:.1f}A{:.1f} {:.1f} 0 0 0 {:.1f} {:.1f}L{:.1f} {:.1f}A{:.1f} {:.1f} 0 0 1 {:.1f} "
        "{:.1f}Z",
        a.x, a.y, b.x, b.y, radius(ring + 1), radius(ring + 1), c.x, c.y, d.x, d.y, radius(ring), radius(ring), a.x,
        a.y);
  }

  std::string cells(std::span<const float> values, double limit) const {
    const auto& colours = activation_colours();
    std::string markup;
    for (int anchor = 0; anchor < std::ssize(values); ++anchor)
      add(markup, R"(<path class="cell" d="{}" fill="{}"><title>{:+.2f}</title></path>)", outline(anchor),
          colours[std::lround((values[anchor] / limit + 1) / 2 * static_cast<double>(colours.size() - 1))],
          values[anchor]);
    return markup;
  }
};

std::string fan_labels(const Fan& fan, const Explanation& choice) {
  std::string markup;
  for (int turn = 0; turn < fan.turns; ++turn) {
    const double degrees = choice.anchors[turn].turn_rad / kDegree;
    const Point place = fan.at(turn + 0.5, fan.rings + 0.16);
    add(markup, R"svg(<text class="note middle" transform="translate({:.1f} {:.1f})rotate({:.0f})">{}</text>)svg",
        place.x, place.y, kHalfFan * (1 - (2.0 * turn + 1) / fan.turns) / kDegree,
        degrees == 0 ? "straight" : fmt::format("{:.3g}° {}", std::abs(degrees), degrees > 0 ? "left" : "right"));
  }
  for (int ring = 0; ring < fan.rings; ++ring) {
    const double percent = 100 * choice.anchors[ring * fan.turns].speed_change;
    const Point place = fan.at(0, ring + 0.5);
    add(markup, R"(<text class="note" x="{:.1f}" y="{:.1f}">{}</text>)", place.x + 2, place.y + 17,
        percent == 0 ? "same speed" : fmt::format("{:.0f}% {}", std::abs(percent), percent > 0 ? "faster" : "slower"));
  }
  return markup;
}

std::string total_map(const Fan& fan, const Explanation& choice, const Activations& activations) {
  const std::vector<float>& total = activations.maps.back();
  std::string markup = R"(<text class="heading" x="16" y="26">Total utility</text>)"
                       R"(<text class="note" x="16" y="43">with each anchor's probability</text>)";
  add(markup, R"(<g class="map total">{})", fan.cells(total, activations.limit));
  add(markup, R"(<path id="likeliest" d="{}"/>)",
      fan.outline(static_cast<int>(std::ranges::max_element(total) - total.begin())));
  for (int anchor = 0; anchor < std::ssize(total); ++anchor) {
    const long percent = std::lround(100 * choice.anchors[anchor].probability);
    add(markup, R"(<text class="percent{}" x="{:.1f}" y="{:.1f}">{}</text>)",
        std::abs(total[anchor]) > kDarkShare * activations.limit ? " on-dark" : "", fan.middle(anchor).x,
        fan.middle(anchor).y + 4.5, percent > 0 ? fmt::format("{}%", percent) : "");
  }
  add(markup,
      R"svg(</g><g class="body selected" transform="translate({:g} {:g})"><path class="nose" d="M0 -19L9 -6H-9Z"/>)svg"
      R"(<circle class="disc" r="11"/></g>{})",
      fan.centre.x, fan.centre.y - 16, fan_labels(fan, choice));
  return markup;
}

std::string term_card(const Fan& shape, const Explanation& choice, const Activations& activations, int term) {
  const bool is_rule = term < choice.rules;
  const int column = is_rule ? term % kRuleColumns : kRuleColumns,
            row = is_rule ? term / kRuleColumns : term - choice.rules;
  const Fan fan{{kCardWidth / 2, 70}, 13, 54, shape.rings, shape.turns};
  std::string label = choice.terms[term].name;
  std::ranges::replace(label, '_', ' ');
  const float coefficient = choice.terms[term].coefficient;
  return fmt::format(
      R"svg(<g class="map term{}" data-term="{}" tabindex="0" transform="translate({:g} {:g})">)svg"
      R"(<rect class="card" width="{:g}" height="{:g}" rx="8"/>{}<text class="small middle" x="{:g}" y="84">{}</text>)"
      R"(<text class="note middle" x="{:g}" y="100">{}</text></g>)",
      term == choice.reason.term ? " deciding" : "", term, 8 + column * (kCardWidth + kCardGap) + (is_rule ? 0 : 8),
      kCardsTop + row * (kCardHeight + kCardGap), kCardWidth, kCardHeight,
      fan.cells(activations.maps[term], activations.limit), kCardWidth / 2, label, kCardWidth / 2,
      coefficient == 0 ? "not used"
      : is_rule        ? fmt::format("β = {:+.2f}", coefficient)
                       : "learned");
}

std::string colour_scale(double y, double limit) {
  constexpr double kLeft = 214, kWidth = kMapsWidth - 2 * kLeft;
  const auto& colours = activation_colours();
  std::string markup = R"(<linearGradient id="scale">)";
  for (std::size_t i = 0; i < colours.size(); i += 4)
    add(markup, R"(<stop offset="{:.3f}" stop-color="{}"/>)",
        static_cast<double>(i) / static_cast<double>(colours.size() - 1), colours[i]);
  add(markup,
      R"svg(</linearGradient><rect x="{0:g}" y="{1:g}" width="{2:g}" height="10" rx="5" fill="url(#scale)"/>)svg"
      R"(<text class="note end" x="{3:g}" y="{4:g}">repels −<tspan class="limit">{6:g}</tspan></text>)"
      R"(<text class="note" x="{5:g}" y="{4:g}">+<tspan class="limit">{6:g}</tspan> attracts</text>)"
      R"(<text class="note middle" x="{7:g}" y="{8:g}">utility, less its mean over the anchors</text>)",
      kLeft, y, kWidth, kLeft - 8, y + 9, kLeft + kWidth + 8, limit, kMapsWidth / 2, y + 28);
  return markup;
}

}  // namespace

Activations::Activations(const Explanation& choice) {
  for (int term = 0; term < std::ssize(choice.terms); ++term) {
    std::vector<float>& map = maps.emplace_back();
    for (const float value : choice.values_of(term)) map.push_back(choice.terms[term].coefficient * value);
  }
  maps.emplace_back();
  for (const Explanation::Anchor& anchor : choice.anchors) maps.back().push_back(anchor.utility);
  for (std::vector<float>& map : maps) {
    const double mean = std::accumulate(map.begin(), map.end(), 0.0) / static_cast<double>(map.size());
    for (float& value : map) {
      value -= static_cast<float>(mean);
      limit = std::max(limit, std::ceil(std::abs(double{value})));
    }
  }
}

const std::vector<std::string>& activation_colours() {
  // ColorBrewer's RdBu, by Cynthia Brewer.
  static constexpr double kStops[][3] = {{178, 24, 43},   {214, 96, 77},   {244, 165, 130},
                                         {253, 219, 199}, {243, 244, 246}, {209, 229, 240},
                                         {146, 197, 222}, {67, 147, 195},  {33, 102, 172}};
  static const std::vector<std::string> colours = [] {
    constexpr int kHalf = 64, kLast = std::size(kStops) - 1;
    std::vector<std::string> ramp;
    for (int i = -kHalf; i <= kHalf; ++i) {
      // Steep near zero, so that a small term shows beside a large total.
      const double place = (1 + std::copysign(std::pow(std::abs(i) / double{kHalf}, 0.65), i)) * kLast / 2;
      const int stop = std::min(static_cast<int>(place), kLast - 1);
      std::string& colour = ramp.emplace_back("#");
      for (int channel = 0; channel < 3; ++channel)
        add(colour, "{:02x}", std::lround(std::lerp(kStops[stop][channel], kStops[stop + 1][channel], place - stop)));
    }
    return ramp;
  }();
  return colours;
}

Drawing draw_activation_maps(const Explanation& choice) {
  const Activations activations(choice);
  const int turns = static_cast<int>(
      std::ranges::count(choice.anchors, choice.anchors[0].speed_change, &Explanation::Anchor::speed_change));
  const Fan fan{{kMapsWidth / 2, 280}, 72, 228, static_cast<int>(choice.anchors.size()) / turns, turns};
  std::string markup = total_map(fan, choice, activations);
  add(markup,
      R"(<text class="heading" x="16" y="{0:g}">Rules</text><text class="heading" x="{1:g}" y="{0:g}">Network</text>)",
      kCardsTop - 10, 24 + kRuleColumns * (kCardWidth + kCardGap));
  for (int term = 0; term < std::ssize(choice.terms); ++term) markup += term_card(fan, choice, activations, term);
  const int rows = std::max(2, (choice.rules + kRuleColumns - 1) / kRuleColumns);
  const double bottom = kCardsTop + rows * (kCardHeight + kCardGap);
  return {kMapsWidth, bottom + 66, markup + colour_scale(bottom + 20, activations.limit)};
}

}  // namespace sanchor
