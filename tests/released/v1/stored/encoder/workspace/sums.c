long visit(long);

long sum(const long *values, long count) {
  long total = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (long at = 0; at < count; at++) total += values[at] * at;
  return total;
}

long crowd(long a, long b, long c, long d, long e, long f) {
  long g = visit(a), h = visit(b), i = visit(c), j = visit(d);
  return visit(e) * a + b * g + c * h + d * i + e * j + f;
}
