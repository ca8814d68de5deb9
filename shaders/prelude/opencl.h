// The dialect in OpenCL C 1.2.
#pragma OPENCL FP_CONTRACT ON
#define MK_INLINE static inline __attribute__((always_inline))
#define MK_OVERLOAD MK_INLINE __attribute__((overloadable))

#define float(a) ((float)(a))
#define int(a) ((int)(a))
#define uint(a) ((uint)(a))
#define float2(a, b) ((float2)((a), (b)))
#define float3(a, b, c) ((float3)((a), (b), (c)))
#define float4(a, b, c, d) ((float4)((a), (b), (c), (d)))
#define int2(a, b) ((int2)((a), (b)))
#define int4(a, b, c, d) ((int4)((a), (b), (c), (d)))
#define uint2(a, b) ((uint2)((a), (b)))
#define uint4(a, b, c, d) ((uint4)((a), (b), (c), (d)))

#ifdef USE_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define double(a) ((double)(a))
#define double2(a, b) ((double2)((a), (b)))
#define DOUBLE(literal) literal
#endif

// OpenCL's own `mad` promises no precision, and its `fma` is slow where the hardware has none.
#undef mad
#if defined(MK_PTX) && defined(USE_FP16)
#define mad mk_mad
MK_OVERLOAD float mad(float a, float b, float c) { return a * b + c; }
MK_OVERLOAD float2 mad(float2 a, float2 b, float2 c) { return a * b + c; }
MK_OVERLOAD float3 mad(float3 a, float3 b, float3 c) { return a * b + c; }
MK_OVERLOAD float4 mad(float4 a, float4 b, float4 c) { return a * b + c; }
#else
#define mad(a, b, c) ((a) * (b) + (c))
#endif
#undef abs
#define abs fabs

#ifndef MK_PTX
MK_INLINE uint pack_half2(float2 pair) {
  uint bits;
  vstore_half2(pair, 0, (__private half*)&bits);
  return bits;
}
MK_INLINE float2 unpack_half2(uint bits) { return vload_half2(0, (__private half*)&bits); }

#ifdef USE_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define to_half2 convert_half2
#define to_float2 convert_float2
#endif

#ifdef USE_SUBGROUPS
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
#define subgroup_sum sub_group_reduce_add
#define SUBGROUP_FIRST (get_sub_group_local_id() == 0u)
#endif
#endif

#define sample_texture(image, uv) read_imagef(image, mk_nearest, uv)
#ifdef __IMAGE_SUPPORT__
__constant sampler_t mk_nearest =
    CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#endif

#define CONSTANT __constant
#define PRECISE
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define MK_AXIS_x 0
#define MK_AXIS_y 1
#define MK_AXIS_z 2
#define MK_GROUP(axis) ((uint)get_group_id(MK_AXIS_##axis))
#define MK_LOCAL(axis) ((uint)get_local_id(MK_AXIS_##axis))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
MK_OVERLOAD uint mk_add(volatile __global uint* place, uint value) { return atomic_add(place, value); }
MK_OVERLOAD uint mk_add(volatile __local uint* place, uint value) { return atomic_add(place, value); }
#undef atomic_add
#define atomic_add(place, value) mk_add(&(place), value)
