// Showing the target in a window.
#include "device.hpp"

namespace mangekyo::opengl {
namespace {

class WindowContext final : public Context {
 public:
  explicit WindowContext(const Window& window)
      : window_(window.glfw),
        make_current_(window.function<void(void*)>("glfwMakeContextCurrent")),
        find_(window.function<void*(const char*)>("glfwGetProcAddress")) {}

  void make_current() override { make_current_(window_); }
  void release() noexcept override { make_current_(nullptr); }
  void* find(const char* function) override { return find_(function); }

 private:
  void* window_;
  void (*make_current_)(void*);
  void* (*find_)(const char*);
};

}  // namespace

std::unique_ptr<Context> window_context(const Window& window) {
  return std::make_unique<WindowContext>(window);
}

void GlDevice::present(Target& target, uint32_t width, uint32_t height) {
  gl.BindFramebuffer(GL_READ_FRAMEBUFFER, static_cast<GlTarget&>(target).framebuffer);
  gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
  // The window's row 0 is its bottom one.
  gl.BlitFramebuffer(0, 0, target.desc.width, target.desc.height, 0, height, width, 0,
                     GL_COLOR_BUFFER_BIT, GL_LINEAR);
  static const std::string kSwap = "glfwSwapBuffers";
  window_->function<void(void*)>(kSwap)(window_->glfw);
}

}  // namespace mangekyo::opengl
