package other

import "testing"

func BenchmarkNoisy(b *testing.B) { b.ReportMetric(0.25, "ns/op") }

func BenchmarkPanics(b *testing.B) {
	if b.N > 1 {
		panic("out of range")
	}
}
