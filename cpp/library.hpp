// Loading a driver at run time, so that nothing links to a GPU library.
#pragma once

#include <initializer_list>
#include <string>

#include "error.hpp"

namespace mangekyo {

// A shared library. It is never unloaded: drivers leave threads and exit handlers behind.
class Library {
 public:
  // Loads the first of `names` that exists, or throws Unsupported.
  explicit Library(std::initializer_list<const char*> names);

  // Null if the library lacks the symbol.
  void* find(const char* symbol) const;

  template <class Pointer>
  void require(Pointer& function, const char* symbol) const {
    function = reinterpret_cast<Pointer>(find(symbol));
    if (!function) throw Unsupported(name_ + " is too old: it lacks " + symbol);
  }

 private:
  void* handle_ = nullptr;
  std::string name_;
};

}  // namespace mangekyo
