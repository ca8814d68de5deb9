// The dialect in the Metal Shading Language.
using namespace metal;

#define MK_INLINE static inline __attribute__((always_inline))
#define CONSTANT constant
#define PRECISE
#define UNROLL _Pragma("clang loop unroll(full)")
#define NO_UNROLL _Pragma("clang loop unroll(disable)")
#define as_uint(value) as_type<uint>(value)
#define as_float(value) as_type<float>(value)
#define pack_half2(pair) as_type<uint>(half2(pair))
#define unpack_half2(bits) float2(as_type<half2>(bits))
#define to_half2(pair) half2(pair)
#define to_float2(pair) float2(pair)
#define mad fma

// Fast maths is off, so that sums keep their order. These are what other APIs give anyway.
#define rsqrt fast::rsqrt
#define sqrt fast::sqrt
#define exp2 fast::exp2
#define log2 fast::log2

constexpr sampler mk_nearest(coord::normalized, address::clamp_to_edge, filter::nearest);
#define sample_texture(image, uv) image.sample(mk_nearest, uv, metal::level(0.0f))

#define BARRIER threadgroup_barrier(mem_flags::mem_threadgroup)
#define subgroup_sum simd_sum
#define SUBGROUP_FIRST simd_is_first()
#define MK_ATOMIC_ADD(space)                                                          \
  MK_INLINE void mk_add(space uint* place, uint value) {                              \
    atomic_fetch_add_explicit((space atomic_uint*)place, value, memory_order_relaxed); \
  }
MK_ATOMIC_ADD(device)
MK_ATOMIC_ADD(threadgroup)
#define atomic_add(place, value) mk_add(&(place), value)

struct mk_BuiltIns {
  uint3 group, local;
  uint vertex_id, instance_id;
  float4 position, colour;
  float2 pixel;
  float point_size;
};
#define MK_GROUP(axis) mk.group.axis
#define MK_LOCAL(axis) mk.local.axis
#define MK_VERTEX_ID mk.vertex_id
#define MK_INSTANCE_ID mk.instance_id
#define POSITION mk.position
#define POINT_SIZE mk.point_size
#define PIXEL mk.pixel
#define COLOUR mk.colour
