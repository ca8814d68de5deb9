// The dialect in GLSL, for Vulkan and OpenGL.
#ifdef VULKAN
#extension GL_EXT_control_flow_attributes : require
#define UNROLL [[unroll]]
#define NO_UNROLL [[dont_unroll]]
#else
#define UNROLL
#define NO_UNROLL
#endif

#ifdef USE_FP16
#if defined(GL_EXT_shader_explicit_arithmetic_types_float16) || defined(VULKAN)
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#elif defined(GL_AMD_gpu_shader_half_float)
#extension GL_AMD_gpu_shader_half_float : require
#else
#extension GL_NV_gpu_shader5 : require
#endif
#define half2 f16vec2
#define to_half2(pair) f16vec2(pair)
#define to_float2(pair) vec2(pair)
#endif

#ifdef USE_SUBGROUPS
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#define subgroup_sum(value) subgroupAdd(value)
#define SUBGROUP_FIRST subgroupElect()
#endif

#define float2 vec2
#define float3 vec3
#define float4 vec4
#define int2 ivec2
#define int4 ivec4
#define uint2 uvec2
#define uint4 uvec4
#define double2 dvec2

#define CONSTANT const
#define PRECISE precise
#define rsqrt inversesqrt
#define as_uint floatBitsToUint
#define as_float uintBitsToFloat
#define pack_half2 packHalf2x16
#define unpack_half2 unpackHalf2x16
#define sample_texture(image, uv) textureLod(image, uv, 0.0)

// GL_NV_gpu_shader5 has no 16-bit fma, and would widen the arguments to 32 bits.
#if defined(USE_FP16) && !defined(VULKAN)
#define mad(a, b, c) ((a) * (b) + (c))
#else
#define mad fma
#endif

#ifdef MK_KERNEL
#define MK_GROUP(axis) gl_WorkGroupID.axis
#define MK_LOCAL(axis) gl_LocalInvocationID.axis
#ifdef MK_MESA
// Mesa 22's OpenGL compiler does not keep shared memory in order across a bare barrier.
#define BARRIER do { memoryBarrierShared(); barrier(); } while (false)
#else
#define BARRIER barrier()
#endif
#define atomic_add(place, value) atomicAdd(place, value)
#endif

#ifdef MK_VERTEX
#ifdef VULKAN
#define MK_VERTEX_ID uint(gl_VertexIndex)
#define MK_INSTANCE_ID uint(gl_InstanceIndex)
#else
#define MK_VERTEX_ID uint(gl_VertexID)
#define MK_INSTANCE_ID uint(gl_InstanceID)
#endif
#define POINT_SIZE gl_PointSize
vec4 POSITION;

// Both APIs are made to draw the top row first. OpenGL's depth runs from -w.
void mk_place_vertex() {
  gl_Position = vec4(POSITION.x, -POSITION.y, POSITION.z, POSITION.w);
#ifndef VULKAN
  gl_Position.z = 2.0 * POSITION.z - POSITION.w;
#endif
}
#endif

#ifdef MK_FRAGMENT
#define PIXEL (gl_FragCoord.xy)
layout(location = 0) out vec4 COLOUR;
#endif
