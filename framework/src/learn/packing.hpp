// Numbers, vectors and strings as bytes and back, for checkpoints and for results that pass between ranks.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <type_traits>

namespace saltus {

struct Packer {
  std::string bytes;

  template <class... Items>
  void operator()(const Items&... items) {
    (put(items), ...);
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

}  // namespace saltus
