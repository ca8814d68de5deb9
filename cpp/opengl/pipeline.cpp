// Programs, from GLSL.
#include "device.hpp"

namespace mangekyo::opengl {
namespace {

// Shaders and programs report in the same way, through different functions.
void require_built(const char* what, GLuint object, GLenum status, PFNGLGETSHADERIVPROC get,
                   PFNGLGETSHADERINFOLOGPROC get_log) {
  GLint built = GL_FALSE, length = 0;
  get(object, status, &built);
  if (built) return;
  get(object, GL_INFO_LOG_LENGTH, &length);
  std::string log(length, '\0');
  get_log(object, length, nullptr, log.data());
  throw CompileError(std::string(what) + ":\n" + log);
}

}  // namespace

GlPipeline::GlPipeline(const GlDevice& device, const PipelineDesc& desc)
    : Pipeline(desc), handle(device.gl.CreateProgram()) {
  const auto& gl = device.gl;
  cleanup.add([this, &gl] { gl.DeleteProgram(handle); });
  const auto attach = [&](const char* what, GLenum stage, const std::string& source) {
    if (source.empty()) return;
    const GLuint shader = gl.CreateShader(stage);
    gl.AttachShader(handle, shader);
    gl.DeleteShader(shader);  // it lives for as long as it is attached
    const char* text = source.c_str();
    gl.ShaderSource(shader, 1, &text, nullptr);
    gl.CompileShader(shader);
    require_built(what, shader, GL_COMPILE_STATUS, gl.GetShaderiv, gl.GetShaderInfoLog);
  };
  attach("compute stage", GL_COMPUTE_SHADER, desc.compute);
  attach("vertex stage", GL_VERTEX_SHADER, desc.vertex);
  attach("fragment stage", GL_FRAGMENT_SHADER, desc.fragment);
  gl.LinkProgram(handle);
  require_built("linking", handle, GL_LINK_STATUS, gl.GetProgramiv, gl.GetProgramInfoLog);
  constants = gl.GetUniformLocation(handle, "mk_words");
  device.set_name(GL_PROGRAM, handle, desc.name);
  device.check("creating a program");
}

std::unique_ptr<Pipeline> GlDevice::create_pipeline(const PipelineDesc& desc) {
  return std::make_unique<GlPipeline>(*this, desc);
}

}  // namespace mangekyo::opengl
