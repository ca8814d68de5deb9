// Python names resources by handle, so that a stale or foreign one is an error and never a crash.
#pragma once

#include <atomic>
#include <iterator>

#include "device.hpp"

namespace mangekyo {

using Handle = uint64_t;

inline void require(bool holds, const char* rule) {
  if (!holds) throw UsageError(rule);
}

inline bool mappable(const Buffer& buffer) {
  return buffer.desc.memory == Memory::pinned || buffer.desc.memory == Memory::pageable;
}

inline void require_inside(const Buffer& buffer, uint64_t offset, uint64_t size) {
  if (offset > buffer.desc.size || size > buffer.desc.size - offset)
    throw UsageError("a range lies outside the buffer " + buffer.desc.name);
}

class Registry {
 public:
  Handle add(std::shared_ptr<Resource> resource) {
    static std::atomic<Handle> next{1};  // no two devices share a handle
    return resources_.emplace(next++, std::move(resource)).first->first;
  }

  template <class T>
  std::shared_ptr<T> get(Handle handle) const {
    const auto found = resources_.find(handle);
    auto resource =
        found == resources_.end() ? nullptr : std::dynamic_pointer_cast<T>(found->second);
    require(resource != nullptr, "a resource was freed, is of another kind or of another device");
    return resource;
  }

  void remove(Handle handle) { resources_.erase(handle); }

  // Newest first, since a resource may lean on an older one.
  void clear() {
    while (!resources_.empty()) resources_.erase(std::prev(resources_.end()));
  }

 private:
  std::map<Handle, std::shared_ptr<Resource>> resources_;
};

}  // namespace mangekyo
