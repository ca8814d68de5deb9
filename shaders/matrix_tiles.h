// A subgroup's tiles in each language that has them. A lies in rows and B in columns, and a place
// counts 32-bit words. One of FP16, BF16, TF32, INT8 and FP8 names the operands' type.
#if defined(TILE_M) && defined(VULKAN)
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#if defined(BF16)
#extension GL_EXT_bfloat16 : require
#define OPERAND bfloat16_t
#elif defined(FP8)
#extension GL_EXT_float_e4m3 : require
#define OPERAND floate4m3_t
#elif defined(INT8)
#define OPERAND int8_t
#else
#define OPERAND float16_t
#endif
#define SUBGROUP gl_SubgroupID
#define SUBGROUPS gl_NumSubgroups
#define A_TILE coopmat<OPERAND, gl_ScopeSubgroup, TILE_M, TILE_K, gl_MatrixUseA>
#define B_TILE coopmat<OPERAND, gl_ScopeSubgroup, TILE_K, TILE_N, gl_MatrixUseB>
#define SUM_TILE coopmat<SUM, gl_ScopeSubgroup, TILE_M, TILE_N, gl_MatrixUseAccumulator>
#define ZERO_TILE SUM_TILE(SUM(0))
#define LOAD_A(tile, at) coopMatLoad(tile, a, at, LINE_WORDS, gl_CooperativeMatrixLayoutRowMajor)
#define LOAD_B(tile, at) coopMatLoad(tile, b, at, LINE_WORDS, gl_CooperativeMatrixLayoutColumnMajor)
#define MULTIPLY_ADD(sum, p, q) sum = coopMatMulAdd(p, q, sum)
#define ADD(sum, more) sum = sum + more
#define STORE(tile, at) coopMatStore(tile, results, at, TILE_N, gl_CooperativeMatrixLayoutRowMajor)

#elif defined(__METAL_VERSION__)
#define SUBGROUP (LOCAL_X / 32u)
#define SUBGROUPS UNITS
#define A_TILE simdgroup_half8x8
#define B_TILE simdgroup_half8x8
#define SUM_TILE simdgroup_float8x8
#define ZERO_TILE make_filled_simdgroup_matrix<float, 8, 8>(0.0f)
#define LOAD_A(tile, at) simdgroup_load(tile, (const device half*)(a + at), 2u * LINE_WORDS)
#define LOAD_B(tile, at) simdgroup_load(tile, (const device half*)(b + at), 2u * LINE_WORDS, ulong2(0, 0), true)
#define MULTIPLY_ADD(sum, p, q) simdgroup_multiply_accumulate(sum, p, q, sum)
#define ADD(sum, more) MULTIPLY_ADD(sum, SUM_TILE(1.0f), more)  // a scalar makes a diagonal matrix
#define STORE(tile, at) simdgroup_store(tile, results + at, TILE_N)

#elif defined(MK_PTX)
// Tiles are 16 x 8, and 32 bytes deep. Four threads share each of eight lines.
#define SUBGROUP (LOCAL_X / 32u)
#define SUBGROUPS UNITS
#define MINE (LOCAL_X % 32u / 4u * LINE_WORDS + LOCAL_X % 4u)
#define A_TILE uint4
#define B_TILE uint2
#define LOAD_A(tile, at) tile = uint4(a[at + MINE], a[at + MINE + 8u * LINE_WORDS], a[at + MINE + 4u], a[at + MINE + 8u * LINE_WORDS + 4u])
#define LOAD_B(tile, at) tile = uint2(b[at + MINE], b[at + MINE + 4u])
#define ADD(sum, more) sum = sum + more
#define STORE(tile, at) { \
  uint pair = at + LOCAL_X % 32u * 2u; \
  results[pair] = tile.x; results[pair + 1u] = tile.y; results[pair + 64u] = tile.z; results[pair + 65u] = tile.w; }

#ifdef INT8
#define SUM_TILE int4
#define ZERO_TILE int4(0, 0, 0, 0)
#define KIND "+r"
#else
#define SUM_TILE float4
#define ZERO_TILE float4(0.0f, 0.0f, 0.0f, 0.0f)
#define KIND "+f"
#endif
#define REGISTERS(tile) KIND(tile.x), KIND(tile.y), KIND(tile.z), KIND(tile.w)

#if defined(BF16)
#define WGMMA_TYPES "k16.f32.bf16.bf16"
#define MMA_TYPES "k16.row.col.f32.bf16.bf16.f32"
#define WGMMA_FLAGS "1, 1, 1, 0"
#elif defined(TF32)
#define WGMMA_TYPES "k8.f32.tf32.tf32"
#define MMA_TYPES "k8.row.col.f32.tf32.tf32.f32"
#define WGMMA_FLAGS "1, 1, 1"
#elif defined(INT8)
#define WGMMA_TYPES "k32.s32.s8.s8"
#define MMA_TYPES "k32.row.col.s32.s8.s8.s32"
#define WGMMA_FLAGS "1"
#elif defined(FP8)
#define WGMMA_TYPES "k32.f32.e4m3.e4m3"
#define MMA_TYPES "k32.row.col.f32.e4m3.e4m3.f32"
#define WGMMA_FLAGS "1, 1, 1"
#else
#define WGMMA_TYPES "k16.f32.f16.f16"
#define MMA_TYPES "k16.row.col.f32.f16.f16.f32"
#define WGMMA_FLAGS "1, 1, 1, 0"
#endif

#define MMA(code, sum, p, q) asm volatile(code : REGISTERS(sum) : "r"(p.x), "r"(p.y), "r"(p.z), "r"(p.w), "r"(q.x), "r"(q.y))
#if !defined(TURING)
#define MULTIPLY_ADD(sum, p, q) MMA("mma.sync.aligned.m16n8" MMA_TYPES " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};", sum, p, q)
#elif defined(INT8)
#define QUARTER(sums, p, q) "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 " sums ", {" p "}, {" q "}, " sums ";"
#define MULTIPLY_ADD(sum, p, q) MMA(QUARTER("{%0, %1}", "%4", "%8") QUARTER("{%2, %3}", "%5", "%8") QUARTER("{%0, %1}", "%6", "%9") QUARTER("{%2, %3}", "%7", "%9"), sum, p, q)
#else
#define HALF(p, q) "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {" p "}, {" q "}, {%0, %1, %2, %3};"
#define MULTIPLY_ADD(sum, p, q) MMA(HALF("%4, %5", "%8") HALF("%6, %7", "%9"), sum, p, q)
#endif
#endif
