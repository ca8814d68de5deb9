// Objective-C from C++: typed messages, owned references and autorelease pools. Objects are opaque
// structs whose methods are declared with MANGEKYO_METHOD, so the compiler checks each receiver.
#pragma once

#include <objc/message.h>
#include <objc/runtime.h>

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include "error.hpp"

// What @autoreleasepool compiles to. They are part of the runtime's ABI, but in no public header.
extern "C" void* objc_autoreleasePoolPush();
extern "C" void objc_autoreleasePoolPop(void* pool);

namespace mangekyo::metal {

using UInt = unsigned long;  // NSUInteger, and the enums

// A plain pointer that a method returns is valid only until the innermost Pool ends. Python's
// threads have no pool, so every entry into the backend that may create an object opens one.
class Pool {
 public:
  Pool() : token_(objc_autoreleasePoolPush()) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { objc_autoreleasePoolPop(token_); }

 private:
  void* token_;
};

struct NSObject;
struct Release {
  void operator()(NSObject* object) const;
};

// One reference, which methods named alloc..., new... and copy... hand to their caller.
template <class T>
using Owned = std::unique_ptr<T, Release>;

template <class Signature>
struct Message;

template <class Result, class... Arguments>
struct Message<Result(Arguments...)> {
  static_assert(!std::is_class_v<Result>, "x86-64 returns structs through objc_msgSend_stret");

  static Result send(void* receiver, SEL selector, Arguments... arguments) {
    // objc_msgSend jumps to the method, so it must be called with the method's own type.
    using Method = Result (*)(void*, SEL, Arguments...);
    const auto untyped = reinterpret_cast<void*>(&objc_msgSend);
    return reinterpret_cast<Method>(untyped)(receiver, selector, arguments...);
  }
};

template <class T, class... Arguments>
struct Message<Owned<T>(Arguments...)> {
  static Owned<T> send(void* receiver, SEL selector, Arguments... arguments) {
    return Owned<T>(Message<T*(Arguments...)>::send(receiver, selector, arguments...));
  }
};

// The last argument is the method's type.
#define MANGEKYO_METHOD(name, selector, ...)                           \
  template <class... Arguments>                                        \
  auto name(Arguments&&... arguments) {                                \
    static const SEL registered = sel_registerName(selector);          \
    return Message<__VA_ARGS__>::send(this, registered, arguments...); \
  }

struct NSObject {
  MANGEKYO_METHOD(retain, "retain", NSObject*())
  MANGEKYO_METHOD(release, "release", void())
};

inline void Release::operator()(NSObject* object) const {
  const Pool pool;  // dealloc may autorelease
  object->release();
}

// Takes a reference of our own to what `call` returned.
template <class T>
Owned<T> keep(T* object, const char* call) {
  if (!object) throw DriverError(std::string(call) + " returned nil");
  object->retain();
  return Owned<T>(object);
}

template <class T>
Owned<T> checked(Owned<T> object, const char* call) {
  if (!object) throw DriverError(std::string(call) + " returned nil");
  return object;
}

// Sends a message to the class that T names.
template <class T, class Result, class... Arguments>
Result send_to_class(const char* selector, Arguments... arguments) {
  static void* const type = objc_getClass(T::class_name);
  if (!type) throw Unsupported(std::string("this macOS lacks ") + T::class_name);
  return Message<Result(Arguments...)>::send(type, sel_registerName(selector), arguments...);
}

template <class T>
Owned<T> create() {
  return checked(send_to_class<T, Owned<T>>("new"), T::class_name);
}

}  // namespace mangekyo::metal
