// Additive points, blue to red. python/mangekyo/workloads/points.py checks them.
#include "random.h"

// `view` is the target's width and height, and the levels that a point adds.
params { float4 view; uint first; };
varying flat float3 glow;

// The shorter side of the picture runs from -1 to 1. A point lies on whole pixels, and one that is
// out of view is drawn black at the edge, so that the count of fragments is exact.
FUNC void put_point(float2 place, float heat) {
  float side = float(POINT_SIDE);
  float scale = 0.5f * min(params.view.x, params.view.y);
  float x = floor(0.5f * params.view.x + scale * place.x);
  float y = floor(0.5f * params.view.y - scale * place.y);
  float left = clamp(x, 0.0f, params.view.x - side);
  float top = clamp(y, 0.0f, params.view.y - side);
  POSITION = float4((2.0f * left + side) / params.view.x - 1.0f,
                    1.0f - (2.0f * top + side) / params.view.y, 0.5f, 1.0f);
  POINT_SIZE = side;

  // Millions of points add far less than one level each, so the levels are dithered.
  float dither = random_unit(params.first + VERTEX, 77u);
  float3 hue = float3(0.10f + 0.90f * heat, 0.36f - 0.16f * heat, 1.0f - 0.92f * heat);
  float shown = left == x && top == y ? 1.0f / 255.0f : 0.0f;
  glow = floor(hue * params.view.z + float3(dither, dither, dither)) * shown;
}

fragment { COLOUR = float4(glow.x, glow.y, glow.z, 0.0f); }
