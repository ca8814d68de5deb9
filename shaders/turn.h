// The cosine and sine of an angle in turns, to about 1e-6. A GPU's own may be off by 5e-4, which
// is enough to move a point to another pixel.
FUNC float2 turn(float turns) {
  float a = (turns - floor(turns + 0.5f)) * 3.14159265f;
  float q = a * a;
  float s = a * (1.0f + q * (-0.16666657f + q * (0.0083330173f + q * (-0.00019806615f + q * 2.6000547e-6f))));
  float c = 0.99999995f + q * (-0.49999905f + q * (0.041663585f + q * (-0.0013853704f + q * 2.3153932e-5f)));
  return float2(c * c - s * s, 2.0f * s * c);
}
