// The dialect in CUDA C++. NVRTC has no headers, so the vectors and 16-bit floats are made here.
typedef unsigned int uint;
#define MK_INLINE __device__ __forceinline__

template <class T>
struct alignas(2 * sizeof(T)) mk_vector2 {
  T x, y;
  mk_vector2() = default;
  __device__ constexpr mk_vector2(T x, T y) : x(x), y(y) {}
};
template <class T>
struct mk_vector3 {
  T x, y, z;
  mk_vector3() = default;
  __device__ constexpr mk_vector3(T x, T y, T z) : x(x), y(y), z(z) {}
};
template <class T>
struct alignas(16) mk_vector4 {
  T x, y, z, w;
  mk_vector4() = default;
  __device__ constexpr mk_vector4(T x, T y, T z, T w) : x(x), y(y), z(z), w(w) {}
};

MK_INLINE float mad(float a, float b, float c) { return fmaf(a, b, c); }
MK_INLINE double mad(double a, double b, double c) { return fma(a, b, c); }
MK_INLINE float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }
MK_INLINE int clamp(int value, int low, int high) { return min(max(value, low), high); }
MK_INLINE uint clamp(uint value, uint low, uint high) { return min(max(value, low), high); }

#define MK_EACH2(each, op) each(op, x), each(op, y)
#define MK_EACH3(each, op) MK_EACH2(each, op), each(op, z)
#define MK_EACH4(each, op) MK_EACH3(each, op), each(op, w)
#define MK_BOTH(op, i) a.i op b.i
#define MK_LEFT(op, i) a.i op b
#define MK_RIGHT(op, i) a op b.i
#define MK_CALL1(f, i) f(a.i)
#define MK_CALL2(f, i) f(a.i, b.i)
#define MK_CALL3(f, i) f(a.i, b.i, c.i)
#define MK_V(n) mk_vector##n<T>
#define MK_GIVES(n) template <class T> MK_INLINE MK_V(n)
#define MK_OPERATOR(n, op)                                                          \
  MK_GIVES(n) operator op(MK_V(n) a, MK_V(n) b) { return {MK_EACH##n(MK_BOTH, op)}; } \
  MK_GIVES(n) operator op(MK_V(n) a, T b) { return {MK_EACH##n(MK_LEFT, op)}; }      \
  MK_GIVES(n) operator op(T a, MK_V(n) b) { return {MK_EACH##n(MK_RIGHT, op)}; }     \
  template <class T, class B>                                                       \
  MK_INLINE void operator op##=(MK_V(n) & a, B b) { a = a op b; }
#define MK_VECTOR(n)                                                                          \
  MK_OPERATOR(n, +) MK_OPERATOR(n, -) MK_OPERATOR(n, *) MK_OPERATOR(n, /)                     \
  MK_GIVES(n) operator-(MK_V(n) a) { return {MK_EACH##n(MK_CALL1, -)}; }                      \
  MK_GIVES(n) abs(MK_V(n) a) { return {MK_EACH##n(MK_CALL1, abs)}; }                          \
  MK_GIVES(n) floor(MK_V(n) a) { return {MK_EACH##n(MK_CALL1, floor)}; }                      \
  MK_GIVES(n) min(MK_V(n) a, MK_V(n) b) { return {MK_EACH##n(MK_CALL2, min)}; }               \
  MK_GIVES(n) max(MK_V(n) a, MK_V(n) b) { return {MK_EACH##n(MK_CALL2, max)}; }               \
  MK_GIVES(n) mad(MK_V(n) a, MK_V(n) b, MK_V(n) c) { return {MK_EACH##n(MK_CALL3, mad)}; }
MK_VECTOR(2)
MK_VECTOR(3)
MK_VECTOR(4)
template <class T>
MK_INLINE T dot(MK_V(2) a, MK_V(2) b) { return a.x * b.x + a.y * b.y; }
template <class T>
MK_INLINE T dot(MK_V(3) a, MK_V(3) b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
template <class T>
MK_INLINE T dot(MK_V(4) a, MK_V(4) b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

MK_INLINE mk_vector4<float> sample_texture(unsigned long long image, mk_vector2<float> uv) {
  mk_vector4<float> texel;
  asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
      : "=f"(texel.x), "=f"(texel.y), "=f"(texel.z), "=f"(texel.w)
      : "l"(image), "f"(uv.x), "f"(uv.y));
  return texel;
}

// Other languages' float2(a, b) is a type's name and a constructor at once.
typedef mk_vector2<float> mk_float2;
typedef mk_vector3<float> mk_float3;
typedef mk_vector4<float> mk_float4;
typedef mk_vector2<int> mk_int2;
typedef mk_vector4<int> mk_int4;
typedef mk_vector2<uint> mk_uint2;
typedef mk_vector4<uint> mk_uint4;
typedef mk_vector2<double> mk_double2;
#define float2 mk_float2
#define float3 mk_float3
#define float4 mk_float4
#define int2 mk_int2
#define int4 mk_int4
#define uint2 mk_uint2
#define uint4 mk_uint4
#define double2 mk_double2
#define DOUBLE(literal) literal

#define CONSTANT __constant__ const
#define PRECISE
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define as_uint __float_as_uint
#define as_float __uint_as_float
#define MK_GROUP(axis) blockIdx.axis
#define MK_LOCAL(axis) threadIdx.axis
#define BARRIER __syncthreads()
#define atomic_add(place, value) atomicAdd(&(place), value)
#define MK_PTX 1
#define MK_OVERLOAD MK_INLINE
