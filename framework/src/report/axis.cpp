#include "report/axis.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace saltus::inline report {
namespace {

std::string with_true_minus(const std::string& number) { return number[0] == '-' ? "−" + number.substr(1) : number; }

AxisTick plain_tick(double at, const std::string& number) {
  return {at, with_true_minus(number), static_cast<double>(number.size())};
}

AxisTick power_tick(double at, const std::string& factor, int power) {
  const std::string exponent = std::to_string(power);
  return {at,
          fmt::format(R"({}10<tspan dy="-5" font-size="9.5">{}</tspan>)",
                      factor.empty() ? "" : with_true_minus(factor) + "×", with_true_minus(exponent)),
          static_cast<double>(factor.size() + exponent.size()) + (factor.empty() ? 1.5 : 2.5)};
}

int power_of(double positive) { return static_cast<int>(std::floor(std::log10(positive) + 1e-9)); }

std::vector<AxisTick> even_ticks(double lower, double upper, double count) {
  const double rough = (upper - lower) / count;
  const double unit = std::pow(10.0, power_of(rough));
  const double step = unit * (rough < 1.45 * unit ? 1 : rough < 3.2 * unit ? 2 : rough < 7.1 * unit ? 5 : 10);
  const int largest = power_of(std::max(std::abs(lower), std::abs(upper)));
  std::vector<AxisTick> ticks;
  for (auto k = std::llround(std::ceil(lower / step - 1e-9)); static_cast<double>(k) <= upper / step + 1e-9; ++k) {
    const double at = static_cast<double>(k) * step;
    if (k == 0) {
      ticks.push_back(plain_tick(0, "0"));
    } else if (largest >= -3 && largest <= 5) {
      ticks.push_back(plain_tick(at, fmt::format("{:.{}f}", at, std::max(0, -power_of(step)))));
    } else {
      const int decimals = std::max(0, largest - power_of(step));
      ticks.push_back(power_tick(at, fmt::format("{:.{}f}", at / std::pow(10.0, largest), decimals), largest));
    }
  }
  return ticks;
}

std::vector<AxisTick> decade_ticks(double lower, double upper, double count) {
  const int stride = static_cast<int>(std::ceil((upper - lower) / (count + 1)));
  const bool few = upper - lower < 2.2 && lower > -4 && upper < 6;
  std::vector<AxisTick> ticks;
  for (int power = static_cast<int>(std::floor(lower)); power <= upper; ++power) {
    for (int digit = 1; digit <= (stride == 1 ? 9 : 1); ++digit) {
      const double at = digit * std::pow(10.0, power);
      if (std::log10(at) < lower || std::log10(at) > upper) continue;
      if (few && (digit == 1 || digit == 2 || digit == 5)) {
        ticks.push_back(plain_tick(at, fmt::format("{:g}", at)));
      } else if (digit == 1 && power % stride == 0) {
        ticks.push_back(power_tick(at, "", power));
      } else if (upper - lower < 2.2 && !few && digit == 3) {
        ticks.push_back(power_tick(at, "3", power));
      } else if (stride < 6) {
        ticks.push_back({at});
      }
    }
  }
  return ticks;
}

}  // namespace

void PlotAxis::include(double value) {
  if (!can_show(value)) return;
  lower = std::min(lower, coordinate(value));
  upper = std::max(upper, coordinate(value));
}

void PlotAxis::pad(double share) {
  if (lower > upper) lower = upper = 0;
  const double size = std::max({std::abs(lower), std::abs(upper), logarithmic ? 1.0 : 0.0});
  // Differences this small are rounding, and would draw a constant as noise.
  if (span() <= std::max(1e-9 * size, 1e-290)) return widen_to(size > 1e-280 ? 0.2 * size : 2);
  widen_to(span() * (1 + 2 * share));
}

void PlotAxis::widen_to(double new_span) {
  const double extra = (new_span - span()) / 2;
  lower -= extra;
  upper += extra;
}

std::vector<AxisTick> PlotAxis::ticks(double count) const {
  if (!logarithmic) return even_ticks(lower, upper, count);
  if (span() < 1) return even_ticks(std::pow(10.0, lower), std::pow(10.0, upper), count);
  return decade_ticks(lower, upper, count);
}

}  // namespace saltus::inline report
