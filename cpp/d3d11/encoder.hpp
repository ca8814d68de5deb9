// Commands into the immediate context.
#pragma once

#include "device.hpp"

namespace mangekyo::d3d11 {

class ContextEncoder final : public Encoder {
 public:
  ContextEncoder(const Device& device, const Plan& plan);

  void aim_at_target(const Pass& pass);
  // A buffer that is still bound one way cannot be bound another, and is kept from being freed.
  void unbind();

  void dispatch(const Dispatch& command, const Constants& constants) override;
  void draw(const Draw& command, const Constants& constants) override;
  void copy(const Copy& command) override;
  void barrier() override {}  // the runtime orders commands that share a resource

 private:
  // A program's views, by register.
  struct Views {
    std::vector<ID3D11ShaderResourceView*> read;
    std::vector<ID3D11UnorderedAccessView*> written;
  };

  Views make_views(const Device& device, const Program& program);
  void set_views(uint32_t program, bool present);
  void bind(uint32_t program, const Constants& constants);

  ID3D11DeviceContext* const context_;
  const Plan& plan_;
  std::vector<ComPtr<ID3D11View>> owned_;
  std::vector<Views> views_;
  ComPtr<ID3D11Buffer> constants_;
  std::optional<uint32_t> bound_;
  std::pair<uint32_t, uint32_t> scissor_;
};

}  // namespace mangekyo::d3d11
