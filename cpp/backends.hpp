// The backends that this platform's build holds.
#pragma once

#include "device.hpp"

namespace mangekyo {

#define BACKEND(folder) \
  namespace folder {    \
  Backend backend();    \
  }
#include "backends.inc"
#undef BACKEND

inline std::vector<Backend> backends() {
  return {
#define BACKEND(folder) folder::backend(),
#include "backends.inc"
#undef BACKEND
  };
}

inline Backend backend_named(const std::string& name) {
  for (const Backend& backend : backends())
    if (name == backend.name) return backend;
  throw Unsupported("this platform has no " + name + " backend");
}

}  // namespace mangekyo
