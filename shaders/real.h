// REAL is float or double, and PACK is 16 bytes of them: the widest load.
#ifdef USE_FP64
#define PACK_OF(value) double2(value, value)
#define LANE_SUM(pack) ((pack).x + (pack).y)
#else
#define PACK_OF(value) float4(value, value, value, value)
#define LANE_SUM(pack) (((pack).x + (pack).y) + ((pack).z + (pack).w))
#endif
