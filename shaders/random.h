// A counter hash. python/mangekyo/gpu/random.py repeats it.

// The finaliser of MurmurHash3: a bijection in which each bit affects all.
FUNC uint scramble(uint bits) {
  bits = (bits ^ (bits >> 16)) * 0x85EBCA6Bu;
  bits = (bits ^ (bits >> 13)) * 0xC2B2AE35u;
  return bits ^ (bits >> 16);
}

FUNC uint random_bits(uint index, uint seed) {
  return scramble(scramble(index) + (seed + 1u) * 0x9E3779B9u);
}

// From 0 up to 1.
FUNC float random_unit(uint index, uint seed) {
  return as_float((random_bits(index, seed) >> 9) | 0x3F800000u) - 1.0f;
}

// Bell-shaped, from -1 to 1.
FUNC float random_bell(uint index, uint seed) {
  float sum = random_unit(index, seed) + random_unit(index, seed + 100u) + random_unit(index, seed + 200u);
  return sum * (2.0f / 3.0f) - 1.0f;
}
