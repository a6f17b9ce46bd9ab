// Third-party headers only, so that no change to saltus rebuilds it.
#pragma once

#pragma GCC visibility push(default)
#include <ceres/jet.h>
#pragma GCC visibility pop
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>
