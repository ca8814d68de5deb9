// macOS has no OpenGL that Mangekyo can use.
#ifdef __APPLE__

#include "context.hpp"

namespace mangekyo::opengl {

constexpr const char* kTooOld = "macOS stops at OpenGL 4.1, which lacks compute shaders";

uint32_t offscreen_count() { throw Unsupported(kTooOld); }

std::unique_ptr<Context> offscreen_context(uint32_t, bool) { throw Unsupported(kTooOld); }

}  // namespace mangekyo::opengl

#endif
