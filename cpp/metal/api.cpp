#include "api.hpp"

#include "library.hpp"

namespace mangekyo::metal {

Owned<NSArray<MTLDevice>> all_devices() {
  // Unlike MTLCreateSystemDefaultDevice, this needs no window server and switches no GPU on.
  NSArray<MTLDevice>* (*copy_all_devices)();
  Library({"/System/Library/Frameworks/Metal.framework/Metal"})
      .require(copy_all_devices, "MTLCopyAllDevices");
  Owned<NSArray<MTLDevice>> devices(copy_all_devices());
  if (!devices || devices->count() == 0) throw Unsupported("Metal finds no GPU on this Mac");
  return devices;
}

NSString* ns_string(const std::string& text) {
  NSString* string = send_to_class<NSString, NSString*>("stringWithUTF8String:", text.c_str());
  if (!string) throw UsageError("Metal takes names and source only as UTF-8");
  return string;
}

std::string describe(NSError* error) {
  return error ? error->localizedDescription()->UTF8String() : "Metal gave no reason";
}

}  // namespace mangekyo::metal
