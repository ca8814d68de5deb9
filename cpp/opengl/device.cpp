#include "device.hpp"

#include <algorithm>

namespace mangekyo::opengl {
namespace {

constexpr size_t kLongestLabel = 255;  // the least that the spec promises

void GLAD_API_PTR keep_message(GLenum source, GLenum type, GLuint, GLenum severity, GLsizei,
                               const GLchar* message, const void* messages) {
  if (source == GL_DEBUG_SOURCE_SHADER_COMPILER) return;  // its errors are thrown, with the log
  if (severity == GL_DEBUG_SEVERITY_NOTIFICATION || type == GL_DEBUG_TYPE_PERFORMANCE ||
      type == GL_DEBUG_TYPE_OTHER)
    return;
  static_cast<std::vector<std::string>*>(const_cast<void*>(messages))->emplace_back(message);
}

}  // namespace

GlDevice::GlDevice(const OpenOptions& options)
    : context_(options.window ? window_context(*options.window)
                              : offscreen_context(options.adapter, options.debug)),
      window_(options.window) {
  Cleanup current;
  enter();
  current.add([this] { leave(); });
  set_up(options.debug);
}

void GlDevice::set_up(bool debug) {
  const auto find = [](void* context, const char* name) {
    return reinterpret_cast<GLADapiproc>(static_cast<Context*>(context)->find(name));
  };
  if (!gladLoadGLContextUserPtr(&gl, find, context_.get()) || !gl.VERSION_4_3)
    throw Unsupported("the driver has no OpenGL 4.3");
  if (debug) {
    gl.Enable(GL_DEBUG_OUTPUT);
    gl.Enable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    gl.DebugMessageCallback(&keep_message, &messages_);
  }
  if (window_) window_->function<void(int)>("glfwSwapInterval")(window_->vsync);

  GLuint no_arrays;  // a core context draws nothing without one; it goes with the context
  gl.GenVertexArrays(1, &no_arrays);
  gl.BindVertexArray(no_arrays);
  gl.Enable(GL_PROGRAM_POINT_SIZE);
  gl.Disable(GL_DITHER);
  gl.BlendFunc(GL_ONE, GL_ONE);
  gl.GetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &timestamp_bits);
  check("setting up the context");
}

void GlDevice::check(const char* calls) const {
  const GLenum error = gl.GetError();
  if (error == GL_NO_ERROR) return;
  if (error == GL_OUT_OF_MEMORY) throw TooLarge(std::string(calls) + " gave GL_OUT_OF_MEMORY");
  char code[16];
  std::snprintf(code, sizeof code, "%#x", error);
  throw DriverError(std::string(calls) + " gave OpenGL error " + code);
}

void GlDevice::set_name(GLenum type, GLuint object, const std::string& name) const {
  gl.ObjectLabel(type, object, -1, name.substr(0, kLongestLabel).c_str());
}

std::string GlDevice::text(GLenum name) const {
  return reinterpret_cast<const char*>(gl.GetString(name));
}

int64_t GlDevice::number(GLenum name) const {
  GLint64 value = 0;
  gl.GetInteger64v(name, &value);
  return value;
}

int64_t GlDevice::number(GLenum name, GLuint index) const {
  GLint64 value = 0;
  gl.GetInteger64i_v(name, index, &value);
  return value;
}

Facts GlDevice::adapter() {
  Facts facts{
      {"name", text(GL_RENDERER)},
      {"driver_name", text(GL_VENDOR)},
      {"driver_version", text(GL_VERSION)},
      {"api_version",
       std::to_string(number(GL_MAJOR_VERSION)) + "." + std::to_string(number(GL_MINOR_VERSION))},
  };
  GLubyte id[GL_UUID_SIZE_EXT]{};
  if (gl.EXT_memory_object && number(GL_NUM_DEVICE_UUIDS_EXT) > 0) {
    gl.GetUnsignedBytei_vEXT(GL_DEVICE_UUID_EXT, 0, id);
    facts["uuid"] = hex(id, GL_UUID_SIZE_EXT);
  }
  if (gl.EXT_memory_object && gl.EXT_memory_object_win32) {
    gl.GetUnsignedBytevEXT(GL_DEVICE_LUID_EXT, id);
    facts["luid"] = hex(id, GL_LUID_SIZE_EXT);
    facts["node"] = lowest_bit(static_cast<uint32_t>(number(GL_DEVICE_NODE_MASK_EXT)));
  }
  if (gl.NVX_gpu_memory_info)
    if (const int64_t kib = number(GL_GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX); kib > 0)
      facts["memory_bytes"] = kib * 1024;
  context_->describe(facts);
  check("describing the GPU");
  return facts;
}

Facts GlDevice::limits() {
  std::set<std::string> extensions;
  for (GLuint i = 0, count = static_cast<GLuint>(number(GL_NUM_EXTENSIONS)); i < count; ++i)
    extensions.insert(reinterpret_cast<const char*>(gl.GetStringi(GL_EXTENSIONS, i)));

  std::vector<std::string> has{"compute",  "draw",          "point_size", "sample_counts",
                               "textures", "shared_memory", "atomics",    "fp64"};
  if (number(GL_MAX_VERTEX_SHADER_STORAGE_BLOCKS) > 0) has.emplace_back("vertex_buffers");
  if (timestamp_bits) has.emplace_back("timestamps");
  if (gl.ARB_buffer_storage) has.emplace_back("host_memory");
  if (extensions.count("GL_NV_gpu_shader5") || extensions.count("GL_AMD_gpu_shader_half_float"))
    has.emplace_back("fp16");
  if (gl.KHR_shader_subgroup &&
      (number(GL_SUBGROUP_SUPPORTED_STAGES_KHR) & GL_COMPUTE_SHADER_BIT) &&
      (number(GL_SUBGROUP_SUPPORTED_FEATURES_KHR) & GL_SUBGROUP_FEATURE_ARITHMETIC_BIT_KHR))
    has.emplace_back("subgroups");

  // OpenGL states no limit on a buffer's size, and several drivers hold sizes in 32 bits.
  constexpr int64_t kSafeAllocation = INT32_MAX;
  Facts facts{
      {"features", has},
      {"extensions", std::vector<std::string>(extensions.begin(), extensions.end())},
      {"max_allocation", kSafeAllocation},
      {"max_binding", number(GL_MAX_SHADER_STORAGE_BLOCK_SIZE)},
      {"binding_alignment", number(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT)},
      {"max_buffers", number(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS)},
      {"max_groups_x", number(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 0)},
      {"max_groups_y", number(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 1)},
      {"max_groups_z", number(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 2)},
      {"max_group_threads", std::min(number(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
                                     number(GL_MAX_COMPUTE_WORK_GROUP_SIZE, 0))},
      {"max_shared_bytes", number(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE)},
      {"max_image_size", std::min(number(GL_MAX_TEXTURE_SIZE), number(GL_MAX_RENDERBUFFER_SIZE))},
      {"subpixel_bits", number(GL_SUBPIXEL_BITS)},
  };
  if (gl.KHR_shader_subgroup) facts["subgroup_size"] = number(GL_SUBGROUP_SIZE_KHR);
  if (gl.NVX_gpu_memory_info)
    if (const int64_t kib = number(GL_GPU_MEMORY_INFO_CURRENT_AVAILABLE_VIDMEM_NVX); kib > 0)
      facts["free_bytes"] = kib * 1024;
  check("reading the limits");
  return facts;
}

}  // namespace mangekyo::opengl
