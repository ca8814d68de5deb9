#include "api.hpp"

#include <cstdio>

namespace mangekyo::dxgi {

HRESULT check(HRESULT result, const char* call) {
  if (SUCCEEDED(result)) return result;
  char code[16];
  std::snprintf(code, sizeof code, "0x%08X", static_cast<unsigned>(result));
  const std::string message = std::string(call) + " failed with " + code;
  switch (result) {
    case E_OUTOFMEMORY:
      throw TooLarge(message + ": out of memory");
    case DXGI_ERROR_DEVICE_REMOVED:
    case DXGI_ERROR_DEVICE_HUNG:
    case DXGI_ERROR_DEVICE_RESET:
    case DXGI_ERROR_DRIVER_INTERNAL_ERROR:
      throw DriverError(message + ": the device was lost");
    default:
      throw DriverError(message);
  }
}

std::wstring wide(const std::string& text) {
  std::wstring result(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  result.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size));
  return result;
}

std::vector<UINT> registers(const PipelineDesc& desc) {
  std::vector<UINT> numbers;
  UINT written = 0, read = 0;
  for (Slot slot : desc.slots) numbers.push_back(slot == Slot::write_buffer ? written++ : read++);
  return numbers;
}

void require_one_use(const Program& program) {
  const PipelineDesc& desc = program.pipeline->desc;
  for (size_t written = 0; written < desc.slots.size(); ++written) {
    if (desc.slots[written] != Slot::write_buffer) continue;
    if (desc.draws()) throw Unsupported("Direct3D's draws here cannot write buffers");
    for (size_t other = 0; other < desc.slots.size(); ++other) {
      if (other != written && program.bindings[other].buffer == program.bindings[written].buffer)
        throw Unsupported("Direct3D cannot bind a written buffer twice, as " + desc.name + " does");
    }
  }
}

}  // namespace mangekyo::dxgi
