// The names that every language builds alike on its own prelude.
#define FRAME (params.mk_frame)
#define GROUP_X (MK_GROUP(x) + params.mk_base_x)
#define GROUP_Y (MK_GROUP(y) + params.mk_base_y)
#define GROUP_Z (MK_GROUP(z) + params.mk_base_z)
#define LOCAL_X MK_LOCAL(x)
#define LOCAL_Y MK_LOCAL(y)
#define LOCAL_Z MK_LOCAL(z)
#define GLOBAL_X (GROUP_X * GROUP_WIDTH + LOCAL_X)
#define GLOBAL_Y (GROUP_Y * GROUP_HEIGHT + LOCAL_Y)
#define GLOBAL_Z (GROUP_Z * GROUP_DEPTH + LOCAL_Z)
#ifdef MK_THREADS_IN_A_LOOP
// PoCL puts threads in a vector's lanes only between barriers.
#define IN_STEP BARRIER
#else
#define IN_STEP
#endif
#define VERTEX (MK_VERTEX_ID + params.mk_base_x)
#define INSTANCE (MK_INSTANCE_ID + params.mk_base_y)
