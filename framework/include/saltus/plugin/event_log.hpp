// The pass in doubles searches and iterates, and logs what it found. The passes for derivatives replay the log,
// so that all three take the same branches and the searching is paid once.
#pragma once

#include <cstring>
#include <saltus/plugin/scalar.hpp>
#include <type_traits>
#include <vector>

namespace saltus {

template <class T>
class EventLog {
 public:
  /// In doubles runs find(result) and logs the result. In a replay reads it back, and find() never runs.
  /// The result is plain data, or a std::vector of such. Whatever find() itself would log is left out.
  /// A log that keeps nothing always runs find().
  template <class X, class Find>
  void decide(X& result, Find&& find) {
    if (is_differentiated<T> && bytes_ != nullptr) {
      read(result);
    } else {
      ++depth_;
      find(result);
      --depth_;
      if (depth_ == 0 && bytes_ != nullptr) write(result);
    }
  }

  /// Logs a plain value that is cheap to find, such as the outcome of a comparison.
  template <class X>
  X agree(X found) {
    decide(found, [](X& /*already*/) {});
    return found;
  }

  /// Whether a replay will follow. If not, work that only derivatives need can be skipped.
  bool recording() const { return bytes_ != nullptr; }

 protected:
  void attach(std::vector<char>* bytes, std::size_t cursor) {
    bytes_ = bytes;
    cursor_ = cursor;
    depth_ = 0;
  }
  std::size_t cursor() const { return cursor_; }

 private:
  void put(const void* data, std::size_t size) {
    bytes_->insert(bytes_->end(), static_cast<const char*>(data), static_cast<const char*>(data) + size);
  }
  void take(void* data, std::size_t size) {
    if (size > bytes_->size() - cursor_) throw JobError("it asked the event log for more than it had logged");
    if (size != 0) std::memcpy(data, bytes_->data() + cursor_, size);
    cursor_ += size;
  }

  template <class X>
  void write(const X& plain) {
    static_assert(std::is_trivially_copyable_v<X>);
    put(&plain, sizeof(X));
  }
  template <class X>
  void write(const std::vector<X>& list) {
    static_assert(std::is_trivially_copyable_v<X>);
    write(list.size());
    put(list.data(), list.size() * sizeof(X));
  }
  template <class X>
  void read(X& plain) {
    take(&plain, sizeof(X));
  }
  template <class X>
  void read(std::vector<X>& list) {
    std::size_t count = 0;
    read(count);
    list.resize(count);
    take(list.data(), count * sizeof(X));
  }

  std::vector<char>* bytes_ = nullptr;
  std::size_t cursor_ = 0;
  int depth_ = 0;
};

}  // namespace saltus
