#include "device.hpp"

namespace mangekyo::d3d12 {

D3D12_RESOURCE_DESC image_desc(uint32_t width, uint32_t height, DXGI_FORMAT format,
                               D3D12_RESOURCE_FLAGS flags) {
  return {D3D12_RESOURCE_DIMENSION_TEXTURE2D, 0,    width, height, 1, 1, format, {1, 0},
          D3D12_TEXTURE_LAYOUT_UNKNOWN,       flags};
}

StagedImage::StagedImage(const Device& device, ID3D12Resource* image, uint32_t height,
                         uint32_t row_bytes)
    : height_(height), row_bytes_(row_bytes) {
  const D3D12_RESOURCE_DESC desc = image->GetDesc();
  UINT64 bytes = 0;
  device.handle->GetCopyableFootprints(&desc, 0, 1, 0, &in_buffer.PlacedFootprint, nullptr, nullptr,
                                       &bytes);
  buffer_.emplace(device, BufferDesc{"staged image", bytes, Memory::pinned});
  in_buffer.pResource = buffer_->resource.Get();
  in_buffer.Type = D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT;
  in_image.pResource = image;
  in_image.Type = D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX;
}

void StagedImage::read(std::byte* rows) {
  copy_rows(rows, row_bytes_, buffer_->map(), in_buffer.PlacedFootprint.Footprint.RowPitch,
            row_bytes_, height_);
  buffer_->unmap();
}

void StagedImage::write(const std::byte* rows) {
  copy_rows(buffer_->map(), in_buffer.PlacedFootprint.Footprint.RowPitch, rows, row_bytes_,
            row_bytes_, height_);
  buffer_->unmap();
}

Texture::Texture(Device& device, const TextureDesc& desc, const float* rgba)
    : mangekyo::Texture(desc),
      resource(device.make_resource(
          image_desc(desc.width, desc.height, dxgi::kTextureFormat, D3D12_RESOURCE_FLAG_NONE),
          Memory::device, D3D12_RESOURCE_STATE_COPY_DEST, desc.name)) {
  StagedImage staged(device, resource.Get(), desc.height, 16 * desc.width);
  staged.write(reinterpret_cast<const std::byte*>(rgba));
  device.run_now([&](List* list) {
    list->CopyTextureRegion(&staged.in_image, 0, 0, 0, &staged.in_buffer, nullptr);
    transition(list, resource.Get(), D3D12_RESOURCE_STATE_COPY_DEST,
               D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE |
                   D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE);
  });
}

std::unique_ptr<mangekyo::Texture> Device::create_texture(const TextureDesc& desc,
                                                          const float* rgba) {
  return std::make_unique<Texture>(*this, desc, rgba);
}

}  // namespace mangekyo::d3d12
