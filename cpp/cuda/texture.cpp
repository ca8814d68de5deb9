#include "device.hpp"

namespace mangekyo::cuda {

Texture::Texture(const Device& device, const TextureDesc& desc, const float* rgba)
    : mangekyo::Texture(desc) {
  const Api& cu = device.cu;
  const CUDA_ARRAY_DESCRIPTOR shape{desc.width, desc.height, CU_AD_FORMAT_FLOAT, 4};
  CUarray array = nullptr;
  cu.arrayCreate(&array, &shape);
  cleanup_.add([array, &cu] { cu.arrayDestroy.unchecked(array); });

  CUDA_MEMCPY2D upload{};
  upload.srcMemoryType = CU_MEMORYTYPE_HOST;
  upload.srcHost = rgba;
  upload.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  upload.dstArray = array;
  upload.srcPitch = upload.WidthInBytes = size_t{desc.width} * 4 * sizeof(float);
  upload.Height = desc.height;
  cu.memcpy2DAsync(&upload, device.stream);
  cu.streamSynchronize(device.stream);

  const CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY, {array}, 0};
  CUDA_TEXTURE_DESC sampling{};
  for (int& mode : sampling.addressMode) mode = CU_TR_ADDRESS_MODE_CLAMP;
  sampling.filterMode = CU_TR_FILTER_MODE_POINT;
  sampling.flags = CU_TRSF_NORMALIZED_COORDINATES;
  cu.texObjectCreate(&object, &resource, &sampling, nullptr);
  cleanup_.add([this, &cu] { cu.texObjectDestroy.unchecked(object); });
}

std::unique_ptr<mangekyo::Texture> Device::create_texture(const TextureDesc& desc,
                                                          const float* rgba) {
  return std::make_unique<Texture>(*this, desc, rgba);
}

}  // namespace mangekyo::cuda
