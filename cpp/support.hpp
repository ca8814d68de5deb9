// Small pieces that backends share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace mangekyo {

// Owns the handles of a C API: runs their releases in reverse order, also when a constructor
// throws.
class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup() { run(); }

  void add(std::function<void()> release) { releases_.push_back(std::move(release)); }
  void run() {
    for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
  }

 private:
  std::vector<std::function<void()>> releases_;
};

// A UUID or LUID as `Adapter` holds it: the bytes in memory order.
inline std::string hex(const void* bytes, size_t size) {
  std::string text;
  for (size_t i = 0; i < size; ++i) {
    const uint8_t byte = static_cast<const uint8_t*>(bytes)[i];
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  }
  return text;
}

inline std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  char text[40];
  std::snprintf(text, sizeof text, "%04x:%02x:%02x.%x", domain, bus, device, function);
  return text;
}

inline void copy_rows(std::byte* to, size_t to_pitch, const std::byte* from, size_t from_pitch,
                      size_t row_bytes, size_t rows) {
  for (size_t row = 0; row < rows; ++row)
    std::memcpy(to + row * to_pitch, from + row * from_pitch, row_bytes);
}

// The index of a mask's lowest set bit, such as a linked GPU's node. 0 for an empty mask.
inline int64_t lowest_bit(uint32_t mask) {
  int64_t index = 0;
  for (; mask && !(mask & 1); mask >>= 1) ++index;
  return index;
}

// Nanoseconds from one reading of a counter to a later one, across a wrap of its valid bits.
inline double elapsed_ns(uint64_t from, uint64_t to, uint32_t valid_bits, double ns_per_tick) {
  const uint64_t mask = valid_bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << valid_bits) - 1;
  return static_cast<double>((to - from) & mask) * ns_per_tick;
}

}  // namespace mangekyo
