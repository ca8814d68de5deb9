// The core's errors. The bindings turn each into its namesake in mangekyo.errors.
#pragma once

#include <stdexcept>

namespace mangekyo {

// The caller broke the interface's rules.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A driver, feature or limit is lacking.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The driver is out of memory.
struct TooLarge : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A driver call failed. The message names the call and its code.
struct DriverError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The message is the compiler's log.
struct CompileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace mangekyo
