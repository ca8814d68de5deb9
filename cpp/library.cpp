#include "library.hpp"

#include <cstring>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace mangekyo {

Library::Library(std::initializer_list<const char*> names) {
  for (const char* name : names) {
#ifdef _WIN32
    if (!std::strstr(name, ".dll")) continue;
    handle_ = LoadLibraryExA(name, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
#else
    handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL);
#endif
    if (handle_ || name_.empty()) name_ = name;
    if (handle_) return;
  }
  throw Unsupported(name_ + " is not installed");
}

void* Library::find(const char* symbol) const {
#ifdef _WIN32
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), symbol));
#else
  return dlsym(handle_, symbol);
#endif
}

}  // namespace mangekyo
