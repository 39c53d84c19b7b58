long visit(long);

long walk(long a, long b, long c, long d, long e, long f) {
  long g = visit(f), h = visit(e), i = visit(d);
  return visit(c) * g + a * h + b * i + c * d + e * f;
}
