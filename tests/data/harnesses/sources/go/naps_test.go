package naps

import (
	"fmt"
	"testing"
	"time"
)

func BenchmarkNap(b *testing.B) {
	for _, ms := range []time.Duration{1, 2} {
		b.Run(fmt.Sprintf("ms=%d", ms), func(b *testing.B) {
			b.SetBytes(1000)
			for i := 0; i < b.N; i++ {
				time.Sleep(ms * time.Millisecond)
			}
		})
	}
}

func BenchmarkNoisy(b *testing.B) {
	fmt.Println("Benchmarking 3 things")
	b.Log("7 8 ns/op")
	b.ReportMetric(42, "ns/op")
}

func BenchmarkUntimed(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(3, "hits/op")
}

func BenchmarkAbsent(b *testing.B) { b.Skip("no AVX") }

func BenchmarkBroken(b *testing.B) { b.Fatal("no GPU") }
