#include "device.hpp"

namespace mangekyo::opencl {

// The sampler is a constant in the kernel's prelude.
Texture::Texture(const Device& device, const TextureDesc& desc, const float* rgba)
    : mangekyo::Texture(desc) {
  const Api& cl = device.cl;
  const cl_image_format format{CL_RGBA, CL_FLOAT};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, desc.width, desc.height};
  image = cl.createImage(device.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape,
                         const_cast<float*>(rgba));
  cleanup_.add([this, &cl] { cl.releaseMemObject.unchecked(image); });
}

std::unique_ptr<mangekyo::Texture> Device::create_texture(const TextureDesc& desc,
                                                          const float* rgba) {
  return std::make_unique<Texture>(*this, desc, rgba);
}

}  // namespace mangekyo::opencl
