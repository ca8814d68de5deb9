// One triangle that covers the target.
vertex { POSITION = float4(VERTEX == 1u ? 3.0f : -1.0f, VERTEX == 2u ? 3.0f : -1.0f, 0.5f, 1.0f); }
