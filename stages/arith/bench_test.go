package arith

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func perInteger(b *testing.B, count int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/integer")
}

func BenchmarkRange(b *testing.B) {
	for _, c := range []struct {
		label string
		first uint64
		count int
	}{
		{"is_prime", 5e7, 1 << 22}, {"is_prime", 1e12, 1 << 22}, {"is_prime", 1e18, 1 << 20},
		{"moebius", 1e6, 1 << 16}, {"moebius", 1e12, 1 << 19}, {"moebius", 1e18, 1 << 14},
		{"totient", 1e6, 1 << 16}, {"totient", 1e12, 1 << 17}, {"smallest_factor", 1e12, 1 << 17},
	} {
		b.Run(fmt.Sprintf("%s/%.0e", c.label, float64(c.first)), func(b *testing.B) {
			labels, out := []Label{mustParse(b, c.label)}, make([]Values, 1)
			var batch Batch
			for b.Loop() {
				batch.SetRange(Range{c.first, c.first + uint64(c.count) - 1})
				if err := batch.Fill(labels, out); err != nil {
					b.Fatal(err)
				}
			}
			perInteger(b, c.count)
		})
	}
}

func BenchmarkList(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	wheel := func(n uint64) func() uint64 {
		return func() uint64 {
			for n++; GCD(n, 30) != 1 || IsPrime(n); n++ {
			}
			return n
		}
	}
	for _, c := range []struct {
		name, label string
		count       int
		draw        func() uint64
	}{
		{"1e13", "moebius", 1 << 14, func() uint64 { return random.Uint64N(1e13) }},
		{"1e13", "largest_factor", 1 << 14, func() uint64 { return random.Uint64N(1e13) }},
		{"2^64", "largest_factor", 1 << 13, random.Uint64},
		{"semiprimes", "largest_factor", 1 << 9, func() uint64 { return randomPrime(random, 32) * randomPrime(random, 32) }},
		{"wheel-2e6", "largest_factor", 1 << 14, wheel(2e6)},
		{"wheel-1e12", "largest_factor", 1 << 14, wheel(1e12)},
	} {
		b.Run(c.label+"/"+c.name, func(b *testing.B) {
			labels, out, ns := []Label{mustParse(b, c.label)}, make([]Values, 1), make([]uint64, c.count)
			for i := range ns {
				ns[i] = c.draw()
			}
			var batch Batch
			for b.Loop() {
				batch.SetList(ns)
				if err := batch.Fill(labels, out); err != nil {
					b.Fatal(err)
				}
			}
			perInteger(b, c.count)
		})
	}
}

// BenchmarkSmallFactors takes the false positives of a model that has learned the wheel of 30.
func BenchmarkSmallFactors(b *testing.B) {
	var ns []uint64
	for n := uint64(2e6); n < 3e6; n++ {
		if GCD(n, 30) == 1 && !IsPrime(n) {
			ns = append(ns, n)
		}
	}
	var batch Batch
	for b.Loop() {
		for some := range slices.Chunk(ns, 1<<14) {
			batch.SetList(some)
			batch.Factors()
		}
	}
	perInteger(b, len(ns))
}
