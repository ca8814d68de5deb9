// Offscreen contexts on Windows. WGL needs a window, which stays hidden, and Windows chooses the
// GPU.
#ifdef _WIN32

#include <windows.h>

#include "context.hpp"
#include "library.hpp"
#include "support.hpp"

namespace mangekyo::opengl {
namespace {

// From WGL_ARB_create_context and WGL_ARB_create_context_profile.
using CreateContext = HGLRC(WINAPI*)(HDC, HGLRC, const int*);
constexpr int kMajorVersion = 0x2091, kMinorVersion = 0x2092, kFlags = 0x2094, kProfile = 0x9126;
constexpr int kDebugFlag = 1, kCoreProfile = 1;

template <class Error, class Result>
Result check(Result result, const char* call) {
  if (result) return result;
  throw Error(std::string(call) + " failed with Windows error " + std::to_string(GetLastError()));
}

class WglContext final : public Context {
 public:
  explicit WglContext(bool debug) {
    library_.require(create_, "wglCreateContext");
    library_.require(delete_, "wglDeleteContext");
    library_.require(make_current_, "wglMakeCurrent");
    library_.require(get_proc_, "wglGetProcAddress");
    open_window();

    // Only a current context of the old kind can give the function that makes the new kind.
    adopt(check<Unsupported>(create_(surface_), "wglCreateContext"));
    make_current();
    const auto create = reinterpret_cast<CreateContext>(find("wglCreateContextAttribsARB"));
    const int version[]{kMajorVersion, 4,      kMinorVersion,      3, kProfile,
                        kCoreProfile,  kFlags, debug * kDebugFlag, 0};
    const HGLRC core = create ? create(surface_, nullptr, version) : nullptr;
    release();
    if (!core) throw Unsupported("the driver has no OpenGL 4.3");
    adopt(core);
  }

  void make_current() override {
    check<DriverError>(make_current_(surface_, context_), "wglMakeCurrent");
  }

  void release() noexcept override { make_current_(nullptr, nullptr); }

  // The library exports OpenGL 1.1, and the driver has the rest.
  void* find(const char* function) override {
    void* const exported = library_.find(function);
    return exported ? exported : reinterpret_cast<void*>(get_proc_(function));
  }

 private:
  void open_window() {
    // A context needs a window that keeps its device context. Registering twice does no harm.
    WNDCLASSW type{CS_OWNDC, DefWindowProcW};
    type.hInstance = GetModuleHandleW(nullptr);
    type.lpszClassName = L"MangekyoOffscreen";
    RegisterClassW(&type);
    const HWND window =
        check<Unsupported>(CreateWindowExW(0, type.lpszClassName, L"", WS_POPUP, 0, 0, 1, 1,
                                           nullptr, nullptr, type.hInstance, nullptr),
                           "CreateWindowExW");
    cleanup_.add([window] { DestroyWindow(window); });
    surface_ = check<Unsupported>(GetDC(window), "GetDC");
    const PIXELFORMATDESCRIPTOR wanted{sizeof wanted, 1,
                                       PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER,
                                       PFD_TYPE_RGBA, 24};
    check<Unsupported>(SetPixelFormat(surface_, ChoosePixelFormat(surface_, &wanted), &wanted),
                       "SetPixelFormat");
  }

  void adopt(HGLRC context) {
    context_ = context;
    cleanup_.add([remove = delete_, context] { remove(context); });
  }

  const Library library_{"opengl32.dll"};
  decltype(&wglCreateContext) create_;
  decltype(&wglDeleteContext) delete_;
  decltype(&wglMakeCurrent) make_current_;
  decltype(&wglGetProcAddress) get_proc_;
  HDC surface_;
  HGLRC context_;
  Cleanup cleanup_;
};

}  // namespace

uint32_t offscreen_count() { return 1; }

std::unique_ptr<Context> offscreen_context(uint32_t, bool debug) {
  return std::make_unique<WglContext>(debug);
}

}  // namespace mangekyo::opengl

#endif
