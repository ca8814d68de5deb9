// The part of Foundation, Metal and AppKit that the backend uses, under Apple's names. The
// frameworks load at run time. tools/check-metal compares these declarations with Apple's headers.
#pragma once

#include "objc.hpp"

namespace mangekyo::metal {

enum class MTLBarrierScope : UInt { Buffers = 1 };
enum class MTLBlendFactor : UInt { One = 1 };
enum class MTLCommandBufferError : UInt { OutOfMemory = 8 };
enum class MTLCommandBufferStatus : UInt { Completed = 4, Error = 5 };
enum class MTLCompareFunction : UInt { Less = 1, Always = 7 };
enum class MTLCounterSamplingPoint : UInt {
  AtStageBoundary = 0,
  AtDrawBoundary = 1,
  AtDispatchBoundary = 2,
  AtBlitBoundary = 4,
};
enum class MTLDispatchType : UInt { Concurrent = 1 };
enum class MTLGPUFamily : UInt { Apple7 = 1007, Mac2 = 2002, Metal3 = 5001 };
enum class MTLLanguageVersion : UInt { _2_3 = 0x20003, _3_0 = 0x30000 };
enum class MTLLoadAction : UInt { DontCare = 0, Load = 1, Clear = 2 };
enum class MTLPipelineOption : UInt { None = 0 };
enum class MTLPixelFormat : UInt {
  RGBA8Unorm = 70,
  BGRA8Unorm = 80,
  RGBA32Float = 125,
  Depth32Float = 252,
};
enum class MTLPrimitiveType : UInt { Point = 0, TriangleStrip = 4 };
enum class MTLRenderStages : UInt { Vertex = 1, Fragment = 2 };
enum class MTLResourceOptions : UInt { StorageModeShared = 0, StorageModePrivate = 32 };
enum class MTLStorageMode : UInt { Shared = 0, Private = 2 };
enum class MTLStoreAction : UInt { Store = 1 };
enum class MTLTextureUsage : UInt { ShaderRead = 1, RenderTarget = 4 };
enum class MTLVisibilityResultMode : UInt { Counting = 2 };

constexpr MTLTextureUsage operator|(MTLTextureUsage a, MTLTextureUsage b) {
  return static_cast<MTLTextureUsage>(static_cast<UInt>(a) | static_cast<UInt>(b));
}

constexpr UInt MTLCounterDontSample = ~UInt{0};
constexpr uint64_t MTLCounterErrorValue = ~uint64_t{0};

struct CGSize {
  double width, height;
};
struct NSRange {
  UInt location, length;
};
struct MTLClearColor {
  double red, green, blue, alpha;
};
struct MTLOrigin {
  UInt x, y, z;
};
struct MTLScissorRect {
  UInt x, y, width, height;
};
struct MTLSize {
  UInt width, height, depth;
};

// Foundation

struct NSString : NSObject {
  static constexpr auto class_name = "NSString";
  MANGEKYO_METHOD(UTF8String, "UTF8String", const char*())
};

template <class T>
struct NSArray : NSObject {
  MANGEKYO_METHOD(count, "count", UInt())
  MANGEKYO_METHOD(objectAtIndex, "objectAtIndex:", T*(UInt))
};

struct NSData : NSObject {
  MANGEKYO_METHOD(bytes, "bytes", const void*())
};

struct NSError : NSObject {
  MANGEKYO_METHOD(code, "code", long())
  MANGEKYO_METHOD(localizedDescription, "localizedDescription", NSString*())
};

struct NSProcessInfo : NSObject {
  static constexpr auto class_name = "NSProcessInfo";
  MANGEKYO_METHOD(operatingSystemVersionString, "operatingSystemVersionString", NSString*())
};

// Resources

struct MTLResource : NSObject {
  MANGEKYO_METHOD(setLabel, "setLabel:", void(NSString*))
};

struct MTLBuffer : MTLResource {
  MANGEKYO_METHOD(contents, "contents", void*())
};

struct MTLTexture : MTLResource {};

struct MTLTextureDescriptor : NSObject {
  static constexpr auto class_name = "MTLTextureDescriptor";
  MANGEKYO_METHOD(setPixelFormat, "setPixelFormat:", void(MTLPixelFormat))
  MANGEKYO_METHOD(setWidth, "setWidth:", void(UInt))
  MANGEKYO_METHOD(setHeight, "setHeight:", void(UInt))
  MANGEKYO_METHOD(setStorageMode, "setStorageMode:", void(MTLStorageMode))
  MANGEKYO_METHOD(setUsage, "setUsage:", void(MTLTextureUsage))
};

struct MTLFence : NSObject {};

struct MTLCounterSet : NSObject {
  MANGEKYO_METHOD(name, "name", NSString*())
};

struct MTLCounterSampleBuffer : NSObject {
  MANGEKYO_METHOD(resolveCounterRange, "resolveCounterRange:", NSData*(NSRange))
};

struct MTLCounterSampleBufferDescriptor : NSObject {
  static constexpr auto class_name = "MTLCounterSampleBufferDescriptor";
  MANGEKYO_METHOD(setCounterSet, "setCounterSet:", void(MTLCounterSet*))
  MANGEKYO_METHOD(setStorageMode, "setStorageMode:", void(MTLStorageMode))
  MANGEKYO_METHOD(setSampleCount, "setSampleCount:", void(UInt))
};

// Pipelines

struct MTLCompileOptions : NSObject {
  static constexpr auto class_name = "MTLCompileOptions";
  MANGEKYO_METHOD(setFastMathEnabled, "setFastMathEnabled:", void(bool))
  MANGEKYO_METHOD(setLanguageVersion, "setLanguageVersion:", void(MTLLanguageVersion))
};

struct MTLFunction : NSObject {};

struct MTLLibrary : NSObject {
  MANGEKYO_METHOD(newFunctionWithName, "newFunctionWithName:", Owned<MTLFunction>(NSString*))
};

struct MTLComputePipelineDescriptor : NSObject {
  static constexpr auto class_name = "MTLComputePipelineDescriptor";
  MANGEKYO_METHOD(setLabel, "setLabel:", void(NSString*))
  MANGEKYO_METHOD(setComputeFunction, "setComputeFunction:", void(MTLFunction*))
  MANGEKYO_METHOD(setMaxTotalThreadsPerThreadgroup, "setMaxTotalThreadsPerThreadgroup:", void(UInt))
};

struct MTLComputePipelineState : NSObject {
  MANGEKYO_METHOD(maxTotalThreadsPerThreadgroup, "maxTotalThreadsPerThreadgroup", UInt())
};

struct MTLRenderPipelineColorAttachmentDescriptor : NSObject {
  MANGEKYO_METHOD(setPixelFormat, "setPixelFormat:", void(MTLPixelFormat))
  MANGEKYO_METHOD(setBlendingEnabled, "setBlendingEnabled:", void(bool))
  MANGEKYO_METHOD(setDestinationRGBBlendFactor,
                  "setDestinationRGBBlendFactor:", void(MTLBlendFactor))
  MANGEKYO_METHOD(setDestinationAlphaBlendFactor,
                  "setDestinationAlphaBlendFactor:", void(MTLBlendFactor))
};

struct MTLRenderPipelineColorAttachmentDescriptorArray : NSObject {
  MANGEKYO_METHOD(at,
                  "objectAtIndexedSubscript:", MTLRenderPipelineColorAttachmentDescriptor*(UInt))
};

struct MTLRenderPipelineDescriptor : NSObject {
  static constexpr auto class_name = "MTLRenderPipelineDescriptor";
  MANGEKYO_METHOD(setLabel, "setLabel:", void(NSString*))
  MANGEKYO_METHOD(setVertexFunction, "setVertexFunction:", void(MTLFunction*))
  MANGEKYO_METHOD(setFragmentFunction, "setFragmentFunction:", void(MTLFunction*))
  MANGEKYO_METHOD(colorAttachments, "colorAttachments",
                  MTLRenderPipelineColorAttachmentDescriptorArray*())
  MANGEKYO_METHOD(setDepthAttachmentPixelFormat,
                  "setDepthAttachmentPixelFormat:", void(MTLPixelFormat))
};

struct MTLRenderPipelineState : NSObject {};

struct MTLDepthStencilDescriptor : NSObject {
  static constexpr auto class_name = "MTLDepthStencilDescriptor";
  MANGEKYO_METHOD(setDepthCompareFunction, "setDepthCompareFunction:", void(MTLCompareFunction))
  MANGEKYO_METHOD(setDepthWriteEnabled, "setDepthWriteEnabled:", void(bool))
};

struct MTLDepthStencilState : NSObject {};

// Passes

struct MTLComputePassSampleBufferAttachmentDescriptor : NSObject {
  MANGEKYO_METHOD(setSampleBuffer, "setSampleBuffer:", void(MTLCounterSampleBuffer*))
  MANGEKYO_METHOD(setStartOfEncoderSampleIndex, "setStartOfEncoderSampleIndex:", void(UInt))
  MANGEKYO_METHOD(setEndOfEncoderSampleIndex, "setEndOfEncoderSampleIndex:", void(UInt))
};

struct MTLComputePassSampleBufferAttachmentDescriptorArray : NSObject {
  MANGEKYO_METHOD(at, "objectAtIndexedSubscript:",
                  MTLComputePassSampleBufferAttachmentDescriptor*(UInt))
};

struct MTLComputePassDescriptor : NSObject {
  static constexpr auto class_name = "MTLComputePassDescriptor";
  MANGEKYO_METHOD(setDispatchType, "setDispatchType:", void(MTLDispatchType))
  MANGEKYO_METHOD(sampleBufferAttachments, "sampleBufferAttachments",
                  MTLComputePassSampleBufferAttachmentDescriptorArray*())
};

struct MTLBlitPassSampleBufferAttachmentDescriptor : NSObject {
  MANGEKYO_METHOD(setSampleBuffer, "setSampleBuffer:", void(MTLCounterSampleBuffer*))
  MANGEKYO_METHOD(setStartOfEncoderSampleIndex, "setStartOfEncoderSampleIndex:", void(UInt))
  MANGEKYO_METHOD(setEndOfEncoderSampleIndex, "setEndOfEncoderSampleIndex:", void(UInt))
};

struct MTLBlitPassSampleBufferAttachmentDescriptorArray : NSObject {
  MANGEKYO_METHOD(at,
                  "objectAtIndexedSubscript:", MTLBlitPassSampleBufferAttachmentDescriptor*(UInt))
};

struct MTLBlitPassDescriptor : NSObject {
  static constexpr auto class_name = "MTLBlitPassDescriptor";
  MANGEKYO_METHOD(sampleBufferAttachments, "sampleBufferAttachments",
                  MTLBlitPassSampleBufferAttachmentDescriptorArray*())
};

struct MTLRenderPassSampleBufferAttachmentDescriptor : NSObject {
  MANGEKYO_METHOD(setSampleBuffer, "setSampleBuffer:", void(MTLCounterSampleBuffer*))
  MANGEKYO_METHOD(setStartOfVertexSampleIndex, "setStartOfVertexSampleIndex:", void(UInt))
  MANGEKYO_METHOD(setEndOfVertexSampleIndex, "setEndOfVertexSampleIndex:", void(UInt))
  MANGEKYO_METHOD(setStartOfFragmentSampleIndex, "setStartOfFragmentSampleIndex:", void(UInt))
  MANGEKYO_METHOD(setEndOfFragmentSampleIndex, "setEndOfFragmentSampleIndex:", void(UInt))
};

struct MTLRenderPassSampleBufferAttachmentDescriptorArray : NSObject {
  MANGEKYO_METHOD(at,
                  "objectAtIndexedSubscript:", MTLRenderPassSampleBufferAttachmentDescriptor*(UInt))
};

struct MTLRenderPassAttachmentDescriptor : NSObject {
  MANGEKYO_METHOD(setTexture, "setTexture:", void(MTLTexture*))
  MANGEKYO_METHOD(setLoadAction, "setLoadAction:", void(MTLLoadAction))
  MANGEKYO_METHOD(setStoreAction, "setStoreAction:", void(MTLStoreAction))
};

struct MTLRenderPassColorAttachmentDescriptor : MTLRenderPassAttachmentDescriptor {
  MANGEKYO_METHOD(setClearColor, "setClearColor:", void(MTLClearColor))
};

struct MTLRenderPassColorAttachmentDescriptorArray : NSObject {
  MANGEKYO_METHOD(at, "objectAtIndexedSubscript:", MTLRenderPassColorAttachmentDescriptor*(UInt))
};

struct MTLRenderPassDepthAttachmentDescriptor : MTLRenderPassAttachmentDescriptor {
  MANGEKYO_METHOD(setClearDepth, "setClearDepth:", void(double))
};

struct MTLRenderPassDescriptor : NSObject {
  static constexpr auto class_name = "MTLRenderPassDescriptor";
  MANGEKYO_METHOD(colorAttachments, "colorAttachments",
                  MTLRenderPassColorAttachmentDescriptorArray*())
  MANGEKYO_METHOD(depthAttachment, "depthAttachment", MTLRenderPassDepthAttachmentDescriptor*())
  MANGEKYO_METHOD(sampleBufferAttachments, "sampleBufferAttachments",
                  MTLRenderPassSampleBufferAttachmentDescriptorArray*())
  MANGEKYO_METHOD(setVisibilityResultBuffer, "setVisibilityResultBuffer:", void(MTLBuffer*))
};

// Encoders

struct MTLCommandEncoder : NSObject {
  MANGEKYO_METHOD(setLabel, "setLabel:", void(NSString*))
  MANGEKYO_METHOD(endEncoding, "endEncoding", void())
};

struct MTLComputeCommandEncoder : MTLCommandEncoder {
  MANGEKYO_METHOD(setComputePipelineState,
                  "setComputePipelineState:", void(MTLComputePipelineState*))
  MANGEKYO_METHOD(setBuffer, "setBuffer:offset:atIndex:", void(MTLBuffer*, UInt, UInt))
  MANGEKYO_METHOD(setBytes, "setBytes:length:atIndex:", void(const void*, UInt, UInt))
  MANGEKYO_METHOD(setTexture, "setTexture:atIndex:", void(MTLTexture*, UInt))
  MANGEKYO_METHOD(dispatchThreadgroups,
                  "dispatchThreadgroups:threadsPerThreadgroup:", void(MTLSize, MTLSize))
  MANGEKYO_METHOD(memoryBarrierWithScope, "memoryBarrierWithScope:", void(MTLBarrierScope))
  MANGEKYO_METHOD(waitForFence, "waitForFence:", void(MTLFence*))
  MANGEKYO_METHOD(updateFence, "updateFence:", void(MTLFence*))
  MANGEKYO_METHOD(sampleCountersInBuffer, "sampleCountersInBuffer:atSampleIndex:withBarrier:",
                  void(MTLCounterSampleBuffer*, UInt, bool))
};

struct MTLBlitCommandEncoder : MTLCommandEncoder {
  MANGEKYO_METHOD(copyBuffer, "copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:",
                  void(MTLBuffer*, UInt, MTLBuffer*, UInt, UInt))
  MANGEKYO_METHOD(copyToTexture,
                  "copyFromBuffer:sourceOffset:sourceBytesPerRow:sourceBytesPerImage:sourceSize:"
                  "toTexture:destinationSlice:destinationLevel:destinationOrigin:",
                  void(MTLBuffer*, UInt, UInt, UInt, MTLSize, MTLTexture*, UInt, UInt, MTLOrigin))
  MANGEKYO_METHOD(copyFromTexture,
                  "copyFromTexture:sourceSlice:sourceLevel:sourceOrigin:sourceSize:toBuffer:"
                  "destinationOffset:destinationBytesPerRow:destinationBytesPerImage:",
                  void(MTLTexture*, UInt, UInt, MTLOrigin, MTLSize, MTLBuffer*, UInt, UInt, UInt))
  MANGEKYO_METHOD(waitForFence, "waitForFence:", void(MTLFence*))
  MANGEKYO_METHOD(updateFence, "updateFence:", void(MTLFence*))
  MANGEKYO_METHOD(sampleCountersInBuffer, "sampleCountersInBuffer:atSampleIndex:withBarrier:",
                  void(MTLCounterSampleBuffer*, UInt, bool))
};

struct MTLRenderCommandEncoder : MTLCommandEncoder {
  MANGEKYO_METHOD(setRenderPipelineState, "setRenderPipelineState:", void(MTLRenderPipelineState*))
  MANGEKYO_METHOD(setDepthStencilState, "setDepthStencilState:", void(MTLDepthStencilState*))
  MANGEKYO_METHOD(setScissorRect, "setScissorRect:", void(MTLScissorRect))
  MANGEKYO_METHOD(setVertexBuffer, "setVertexBuffer:offset:atIndex:", void(MTLBuffer*, UInt, UInt))
  MANGEKYO_METHOD(setVertexBytes, "setVertexBytes:length:atIndex:", void(const void*, UInt, UInt))
  MANGEKYO_METHOD(setVertexTexture, "setVertexTexture:atIndex:", void(MTLTexture*, UInt))
  MANGEKYO_METHOD(setFragmentBuffer,
                  "setFragmentBuffer:offset:atIndex:", void(MTLBuffer*, UInt, UInt))
  MANGEKYO_METHOD(setFragmentBytes,
                  "setFragmentBytes:length:atIndex:", void(const void*, UInt, UInt))
  MANGEKYO_METHOD(setFragmentTexture, "setFragmentTexture:atIndex:", void(MTLTexture*, UInt))
  MANGEKYO_METHOD(setVisibilityResultMode,
                  "setVisibilityResultMode:offset:", void(MTLVisibilityResultMode, UInt))
  MANGEKYO_METHOD(drawPrimitives, "drawPrimitives:vertexStart:vertexCount:instanceCount:",
                  void(MTLPrimitiveType, UInt, UInt, UInt))
  MANGEKYO_METHOD(waitForFence, "waitForFence:beforeStages:", void(MTLFence*, MTLRenderStages))
  MANGEKYO_METHOD(updateFence, "updateFence:afterStages:", void(MTLFence*, MTLRenderStages))
  MANGEKYO_METHOD(sampleCountersInBuffer, "sampleCountersInBuffer:atSampleIndex:withBarrier:",
                  void(MTLCounterSampleBuffer*, UInt, bool))
};

struct MTLParallelRenderCommandEncoder : MTLCommandEncoder {
  MANGEKYO_METHOD(renderCommandEncoder, "renderCommandEncoder", MTLRenderCommandEncoder*())
};

// Submission

struct MTLDrawable : NSObject {};

struct MTLCommandBuffer : NSObject {
  MANGEKYO_METHOD(computeEncoder, "computeCommandEncoderWithDescriptor:",
                  MTLComputeCommandEncoder*(MTLComputePassDescriptor*))
  MANGEKYO_METHOD(blitEncoder, "blitCommandEncoderWithDescriptor:",
                  MTLBlitCommandEncoder*(MTLBlitPassDescriptor*))
  MANGEKYO_METHOD(renderEncoder, "renderCommandEncoderWithDescriptor:",
                  MTLRenderCommandEncoder*(MTLRenderPassDescriptor*))
  MANGEKYO_METHOD(parallelRenderEncoder, "parallelRenderCommandEncoderWithDescriptor:",
                  MTLParallelRenderCommandEncoder*(MTLRenderPassDescriptor*))
  MANGEKYO_METHOD(presentDrawable, "presentDrawable:", void(MTLDrawable*))
  MANGEKYO_METHOD(commit, "commit", void())
  MANGEKYO_METHOD(waitUntilCompleted, "waitUntilCompleted", void())
  MANGEKYO_METHOD(status, "status", MTLCommandBufferStatus())
  MANGEKYO_METHOD(error, "error", NSError*())
};

struct MTLCommandQueue : NSObject {
  MANGEKYO_METHOD(commandBuffer, "commandBuffer", MTLCommandBuffer*())
};

struct MTLDevice : NSObject {
  MANGEKYO_METHOD(name, "name", NSString*())
  MANGEKYO_METHOD(registryID, "registryID", uint64_t())
  MANGEKYO_METHOD(hasUnifiedMemory, "hasUnifiedMemory", bool())
  MANGEKYO_METHOD(recommendedMaxWorkingSetSize, "recommendedMaxWorkingSetSize", uint64_t())
  MANGEKYO_METHOD(maxBufferLength, "maxBufferLength", UInt())
  MANGEKYO_METHOD(maxThreadgroupMemoryLength, "maxThreadgroupMemoryLength", UInt())
  MANGEKYO_METHOD(supportsFamily, "supportsFamily:", bool(MTLGPUFamily))
  MANGEKYO_METHOD(supportsCounterSampling,
                  "supportsCounterSampling:", bool(MTLCounterSamplingPoint))
  MANGEKYO_METHOD(counterSets, "counterSets", NSArray<MTLCounterSet>*())
  MANGEKYO_METHOD(sampleTimestamps, "sampleTimestamps:gpuTimestamp:", void(uint64_t*, uint64_t*))
  MANGEKYO_METHOD(newCommandQueue,
                  "newCommandQueueWithMaxCommandBufferCount:", Owned<MTLCommandQueue>(UInt))
  MANGEKYO_METHOD(newFence, "newFence", Owned<MTLFence>())
  MANGEKYO_METHOD(newBuffer,
                  "newBufferWithLength:options:", Owned<MTLBuffer>(UInt, MTLResourceOptions))
  MANGEKYO_METHOD(newTexture, "newTextureWithDescriptor:", Owned<MTLTexture>(MTLTextureDescriptor*))
  MANGEKYO_METHOD(newCounterSampleBuffer, "newCounterSampleBufferWithDescriptor:error:",
                  Owned<MTLCounterSampleBuffer>(MTLCounterSampleBufferDescriptor*, NSError**))
  MANGEKYO_METHOD(newLibrary, "newLibraryWithSource:options:error:",
                  Owned<MTLLibrary>(NSString*, MTLCompileOptions*, NSError**))
  MANGEKYO_METHOD(newComputePipelineState,
                  "newComputePipelineStateWithDescriptor:options:reflection:error:",
                  Owned<MTLComputePipelineState>(MTLComputePipelineDescriptor*, MTLPipelineOption,
                                                 NSObject**, NSError**))
  MANGEKYO_METHOD(newRenderPipelineState, "newRenderPipelineStateWithDescriptor:error:",
                  Owned<MTLRenderPipelineState>(MTLRenderPipelineDescriptor*, NSError**))
  MANGEKYO_METHOD(newDepthStencilState, "newDepthStencilStateWithDescriptor:",
                  Owned<MTLDepthStencilState>(MTLDepthStencilDescriptor*))
};

// The window

struct CAMetalDrawable : MTLDrawable {
  MANGEKYO_METHOD(texture, "texture", MTLTexture*())
};

struct CALayer : NSObject {
  MANGEKYO_METHOD(setContentsScale, "setContentsScale:", void(double))
};

struct CAMetalLayer : CALayer {
  static constexpr auto class_name = "CAMetalLayer";
  MANGEKYO_METHOD(setDevice, "setDevice:", void(MTLDevice*))
  MANGEKYO_METHOD(setPixelFormat, "setPixelFormat:", void(MTLPixelFormat))
  MANGEKYO_METHOD(setDisplaySyncEnabled, "setDisplaySyncEnabled:", void(bool))
  MANGEKYO_METHOD(setDrawableSize, "setDrawableSize:", void(CGSize))
  MANGEKYO_METHOD(nextDrawable, "nextDrawable", CAMetalDrawable*())
};

struct NSView : NSObject {
  MANGEKYO_METHOD(setLayer, "setLayer:", void(CALayer*))
  MANGEKYO_METHOD(setWantsLayer, "setWantsLayer:", void(bool))
};

struct NSWindow : NSObject {
  MANGEKYO_METHOD(contentView, "contentView", NSView*())
  MANGEKYO_METHOD(backingScaleFactor, "backingScaleFactor", double())
};

// Every GPU that Metal reaches. Loads the framework, or throws Unsupported.
Owned<NSArray<MTLDevice>> all_devices();

// Both need a Pool.
NSString* ns_string(const std::string& text);
std::string describe(NSError* error);

}  // namespace mangekyo::metal
