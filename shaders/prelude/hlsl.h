// The dialect in HLSL.
#define UNROLL [unroll]
#define NO_UNROLL [loop]
#define CONSTANT static const
#define PRECISE precise
#define DOUBLE(literal) literal##L
#define as_uint asuint
#define as_float asfloat

uint pack_half2(float2 pair) { return f32tof16(pair.x) | (f32tof16(pair.y) << 16); }
float2 unpack_half2(uint bits) { return float2(f16tof32(bits & 0xFFFFu), f16tof32(bits >> 16)); }

SamplerState mk_nearest : register(s0);
#define sample_texture(image, uv) image.SampleLevel(mk_nearest, uv, 0.0f)

#ifdef USE_FP16
#define to_half2(pair) half2(pair)
#define to_float2(pair) float2(pair)
#endif

// HLSL's `mad` takes no doubles, and its `fma` nothing else.
#if defined(USE_FP64) && defined(MK_DOUBLE_FMA)
#define MK_MAD(type, how) \
  type mk_mad(type a, type b, type c) { return how(a, b, c); }
MK_MAD(float, mad)
MK_MAD(float2, mad)
MK_MAD(float3, mad)
MK_MAD(float4, mad)
MK_MAD(double, fma)
MK_MAD(double2, fma)
#define mad mk_mad
#elif defined(USE_FP64) || defined(MK_MODEL_4_0)
#define mad(a, b, c) ((a) * (b) + (c))
#endif

#define subgroup_sum WaveActiveSum
#define SUBGROUP_FIRST WaveIsFirstLane()
#define atomic_add(place, value) InterlockedAdd(place, value)
#define BARRIER GroupMemoryBarrierWithGroupSync()

static uint3 mk_group, mk_local;
static uint MK_VERTEX_ID, MK_INSTANCE_ID;
#define MK_GROUP(axis) mk_group.axis
#define MK_LOCAL(axis) mk_local.axis
static float4 POSITION, COLOUR;
static float2 PIXEL;
static float POINT_SIZE;  // Direct3D's points are always one pixel
