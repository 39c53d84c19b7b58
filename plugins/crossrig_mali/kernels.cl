/* A depthwise convolution and the 1x1 convolution after it: as one kernel, and as the two that it replaces.
 *
 * The launcher defines IMAGE, HALF, KERNEL_Y, KERNEL_X, and GROUPS and OUT_GROUPS, the numbers of groups of four
 * channels. Group g of the pixel (x, y) is at (x, y * groups + g). Half is for storage; arithmetic is in float.
 */

#if HALF
#define STORED half
#define LOAD(data, at) vload_half4(at, data)
#define STORE(data, at, value) vstore_half4(value, at, data)
#else
#define STORED float
#define LOAD(data, at) vload4(at, data)
#define STORE(data, at, value) vstore4(value, at, data)
#endif

#if IMAGE
#define SOURCE __read_only image2d_t
#define TARGET __write_only image2d_t
__constant sampler_t zero_outside = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
#define READ(source, size, groups, at, group) read_imagef(source, zero_outside, (int2)((at).x, (at).y * (groups) + (group)))
#define READ_PADDED READ
#define WRITE(target, size, groups, at, group, value) write_imagef(target, (int2)((at).x, (at).y * (groups) + (group)), value)
#else
#define SOURCE __global const STORED *
#define TARGET __global STORED *
#define INDEX(size, groups, at, group) (((at).y * (groups) + (group)) * (size).x + (at).x)
#define READ(source, size, groups, at, group) LOAD(source, INDEX(size, groups, at, group))
/* The nearest pixel is read and then dropped, which needs no branch. */
#define READ_PADDED(source, size, groups, at, group) \
  (READ(source, size, groups, clamp(at, (int2)0, (size) - 1), group) * (float)all((at) >= 0 & (at) < (size)))
#define WRITE(target, size, groups, at, group, value) STORE(target, INDEX(size, groups, at, group), value)
#endif

/* One buffer holds all the weights, in fours. These are where its parts start. */
#define TAPS (KERNEL_Y * KERNEL_X)
#define DEPTHWISE_BIAS 0
#define DEPTHWISE (DEPTHWISE_BIAS + GROUPS)
#define POINTWISE_BIAS (DEPTHWISE + GROUPS * TAPS)
#define POINTWISE (POINTWISE_BIAS + OUT_GROUPS)

#define PARAMETERS \
  SOURCE source, TARGET target, __global const STORED *weights, int2 size, int2 stride, int2 dilation, int2 padding, int2 out_size

float4 filtered(SOURCE source, __global const STORED *weights, int2 size, int2 corner, int2 dilation, int group) {
  float4 sum = LOAD(weights, DEPTHWISE_BIAS + group);
#pragma unroll
  for (int tap = 0; tap < TAPS; tap++) {
    int2 at = corner + (int2)(tap % KERNEL_X, tap / KERNEL_X) * dilation;
    sum += READ_PADDED(source, size, GROUPS, at, group) * LOAD(weights, DEPTHWISE + group * TAPS + tap);
  }
  return sum;
}

/* What one group of channels adds to one group of outputs. */
float4 mixed(__global const STORED *weights, float4 values, int group, int out_group) {
  int first = POINTWISE + (out_group * GROUPS + group) * 4;
  return values.x * LOAD(weights, first) + values.y * LOAD(weights, first + 1) + values.z * LOAD(weights, first + 2) +
         values.w * LOAD(weights, first + 3);
}

/* One work-item makes all of one pixel, so the tensor between the two never reaches memory. */
__kernel void fused(PARAMETERS) {
  int2 pixel = (int2)(get_global_id(0), get_global_id(1));
  if (any(pixel >= out_size)) return;
  float4 between[GROUPS];
#pragma unroll
  for (int group = 0; group < GROUPS; group++)
    between[group] = filtered(source, weights, size, pixel * stride - padding, dilation, group);
  for (int out_group = 0; out_group < OUT_GROUPS; out_group++) {
    float4 sum = LOAD(weights, POINTWISE_BIAS + out_group);
#pragma unroll
    for (int group = 0; group < GROUPS; group++) sum += mixed(weights, between[group], group, out_group);
    WRITE(target, out_size, OUT_GROUPS, pixel, out_group, sum);
  }
}

__kernel void depthwise(PARAMETERS) {
  int2 pixel = (int2)(get_global_id(0), get_global_id(1));
  int group = get_global_id(2);
  if (any(pixel >= out_size)) return;
  WRITE(target, out_size, GROUPS, pixel, group, filtered(source, weights, size, pixel * stride - padding, dilation, group));
}

__kernel void pointwise(PARAMETERS) {
  int2 pixel = (int2)(get_global_id(0), get_global_id(1));
  int out_group = get_global_id(2);
  if (any(pixel >= out_size)) return;
  float4 sum = LOAD(weights, POINTWISE_BIAS + out_group);
#pragma unroll
  for (int group = 0; group < GROUPS; group++)
    sum += mixed(weights, READ(source, out_size, GROUPS, pixel, group), group, out_group);
  WRITE(target, out_size, OUT_GROUPS, pixel, out_group, sum);
}
