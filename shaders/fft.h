// What every pass of an FFT is made of. python/mangekyo/workloads/fft/writer.py writes the passes.
// REAL and COMPLEX are float and float2, or double and double2.

buffer ro COMPLEX table;

FUNC COMPLEX times(COMPLEX a, COMPLEX b) {
  return COMPLEX(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

FUNC COMPLEX times_conjugate(COMPLEX a, COMPLEX b) {
  return COMPLEX(a.x * b.x + a.y * b.y, a.y * b.x - a.x * b.y);
}

FUNC COMPLEX conjugate_if(COMPLEX a, bool wanted) { return COMPLEX(a.x, wanted ? -a.y : a.y); }

// A power of a root of unity, from one table for its low bits and another for the rest.
FUNC COMPLEX root(uint power, uint bits, uint fine, uint coarse) {
  return times(table[fine + (power & ((1u << bits) - 1u))], table[coarse + (power >> bits)]);
}

FUNC uint line_number(uint lines_a_group, uint within) { return GROUP_X * lines_a_group + within; }
