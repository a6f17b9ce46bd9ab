// Numbers, vectors and strings as bytes and back, for checkpoints and for results that pass between ranks.
#pragma once

#include <algorithm>
#include <saltus/array.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace saltus::inline base {

struct Packer {
  std::string bytes;

  template <class... Items>
  void operator()(const Items&... items) {
    (put(items), ...);
  }
  void put(const std::vector<std::string>& texts) {
    put(texts.size());
    for (const std::string& text : texts) put(text);
  }
  void put(const Values& values) {
    put(values.size());
    for (const auto& [path, numbers] : values) (*this)(path, numbers.shape, numbers.data);
  }
  template <class Item>
  void put(const Item& item) {
    if constexpr (std::is_trivially_copyable_v<Item>) {
      bytes.append(reinterpret_cast<const char*>(&item), sizeof(Item));
    } else {
      put(item.size());
      bytes.append(reinterpret_cast<const char*>(item.data()), item.size() * sizeof(typename Item::value_type));
    }
  }
};

struct Unpacker {
  std::string_view bytes;
  bool ran_out = false;

  template <class... Items>
  void operator()(Items&... items) {
    (get(items), ...);
  }
  void get(std::vector<std::string>& texts) {
    std::size_t count = 0;
    for (get(count); count > 0 && !ran_out; --count) get(texts.emplace_back());
  }
  void get(Values& values) {
    std::size_t count = 0;
    std::string path;
    for (get(count); count > 0 && !ran_out; --count) {
      get(path);
      (*this)(values[path].shape, values[path].data);
    }
  }
  template <class Item>
  void get(Item& item) {
    if constexpr (std::is_trivially_copyable_v<Item>) {
      take(&item, sizeof(Item));
    } else {
      std::size_t count = 0;
      get(count);
      ran_out = ran_out || count > bytes.size() / sizeof(typename Item::value_type);
      item.resize(ran_out ? 0 : count);
      take(item.data(), item.size() * sizeof(typename Item::value_type));
    }
  }

  void take(void* out, std::size_t size) {
    ran_out = ran_out || size > bytes.size();
    if (ran_out) return;
    std::copy_n(bytes.data(), size, static_cast<char*>(out));
    bytes.remove_prefix(size);
  }
};

}  // namespace saltus::inline base
