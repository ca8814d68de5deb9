// Offscreen contexts on Linux. EGL's device platform needs no display, and chooses the GPU.
#if !defined(_WIN32) && !defined(__APPLE__)

#include <glad/egl.h>

#include <cstring>
#include <filesystem>

#include "context.hpp"
#include "library.hpp"
#include "support.hpp"

namespace mangekyo::opengl {
namespace {

class Egl {
 public:
  Egl() { Library({"libEGL.so.1"}).require(get_proc, "eglGetProcAddress"); }

  template <class Pointer>
  Pointer find(const char* name) const {
    const auto function = reinterpret_cast<Pointer>(get_proc(name));
    if (!function) throw Unsupported(std::string("EGL lacks ") + name);
    return function;
  }

  template <class Error, class Result>
  Result check(Result result, const char* call) const {
    if (result) return result;
    char code[16];
    std::snprintf(code, sizeof code, "%#x", find<PFNEGLGETERRORPROC>("eglGetError")());
    throw Error(std::string(call) + " failed with EGL error " + code);
  }

  std::vector<EGLDeviceEXT> devices() const {
    const auto query = find<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT");
    EGLint count = 0;
    check<Unsupported>(query(0, nullptr, &count), "eglQueryDevicesEXT");
    std::vector<EGLDeviceEXT> all(count);
    if (count) check<Unsupported>(query(count, all.data(), &count), "eglQueryDevicesEXT");
    return all;
  }

  PFNEGLGETPROCADDRESSPROC get_proc;
};

class EglContext final : public Context {
 public:
  EglContext(uint32_t index, bool debug) {
    const auto devices = egl_.devices();
    if (index >= devices.size()) throw Unsupported("EGL no longer lists this GPU");
    device_ = devices[index];
    // A process has one display a device, which other contexts may share: it is never terminated.
    display_ = egl_.check<Unsupported>(
        egl_.find<PFNEGLGETPLATFORMDISPLAYEXTPROC>("eglGetPlatformDisplayEXT")(
            EGL_PLATFORM_DEVICE_EXT, device_, nullptr),
        "eglGetPlatformDisplayEXT");
    egl_.check<Unsupported>(
        egl_.find<PFNEGLINITIALIZEPROC>("eglInitialize")(display_, nullptr, nullptr),
        "eglInitialize");
    egl_.check<Unsupported>(bind_api_(EGL_OPENGL_API), "eglBindAPI");

    const EGLint wanted[]{EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                          EGL_NONE};
    EGLConfig config;
    EGLint configs = 0;
    egl_.find<PFNEGLCHOOSECONFIGPROC>("eglChooseConfig")(display_, wanted, &config, 1, &configs);
    const EGLint version[]{EGL_CONTEXT_MAJOR_VERSION,
                           4,
                           EGL_CONTEXT_MINOR_VERSION,
                           3,
                           EGL_CONTEXT_OPENGL_PROFILE_MASK,
                           EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                           debug ? EGL_CONTEXT_OPENGL_DEBUG : EGL_NONE,
                           EGL_TRUE,
                           EGL_NONE};
    if (configs)
      context_ = egl_.find<PFNEGLCREATECONTEXTPROC>("eglCreateContext")(display_, config,
                                                                        EGL_NO_CONTEXT, version);
    if (!context_) throw Unsupported("the driver has no OpenGL 4.3");
  }

  ~EglContext() override { destroy_(display_, context_); }

  void make_current() override {
    bind_api_(EGL_OPENGL_API);  // the choice is each thread's own
    egl_.check<DriverError>(make_current_(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_),
                            "eglMakeCurrent");
  }

  void release() noexcept override {
    make_current_(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  }

  void* find(const char* function) override {
    return reinterpret_cast<void*>(egl_.get_proc(function));
  }

  void describe(Facts& facts) override {
    namespace fs = std::filesystem;
    const auto query = egl_.find<PFNEGLQUERYDEVICESTRINGEXTPROC>("eglQueryDeviceStringEXT");
    const char* extensions = query(device_, EGL_EXTENSIONS);
    if (!extensions || !std::strstr(extensions, "EGL_EXT_device_drm")) return;
    const char* node = query(device_, EGL_DRM_DEVICE_FILE_EXT);
    if (!node) return;
    const fs::path device = fs::path("/sys/class/drm") / fs::path(node).filename() / "device";
    std::error_code absent;
    if (fs::canonical(device / "subsystem", absent).filename() == "pci")
      facts["pci"] = fs::canonical(device, absent).filename().string();
  }

 private:
  const Egl egl_;
  const PFNEGLBINDAPIPROC bind_api_ = egl_.find<PFNEGLBINDAPIPROC>("eglBindAPI");
  const PFNEGLMAKECURRENTPROC make_current_ = egl_.find<PFNEGLMAKECURRENTPROC>("eglMakeCurrent");
  const PFNEGLDESTROYCONTEXTPROC destroy_ =
      egl_.find<PFNEGLDESTROYCONTEXTPROC>("eglDestroyContext");
  EGLDeviceEXT device_;
  EGLDisplay display_;
  EGLContext context_ = EGL_NO_CONTEXT;
};

}  // namespace

uint32_t offscreen_count() { return static_cast<uint32_t>(Egl().devices().size()); }

std::unique_ptr<Context> offscreen_context(uint32_t index, bool debug) {
  return std::make_unique<EglContext>(index, debug);
}

}  // namespace mangekyo::opengl

#endif
