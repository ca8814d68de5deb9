// The sum of a REAL from each of a group's THREADS threads, which are a multiple of 16.
shared REAL addends[THREADS];

// Every thread must call it, once. Only the first gets the sum.
FUNC REAL group_sum(REAL value) {
  addends[LOCAL_X] = value;
  BARRIER;
  if (LOCAL_X < 16u) {
    UNROLL for (uint at = 16u; at < GROUP_WIDTH; at += 16u) value += addends[LOCAL_X + at];
    addends[LOCAL_X] = value;
  }
  BARRIER;
  if (LOCAL_X == 0u) {
    UNROLL for (uint other = 1u; other < 16u; other++) value += addends[other];
  }
  return value;
}
