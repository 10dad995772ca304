package stages

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sieveline/sieveline/stages/arith"
)

// benchmarkStage runs a stage on one thread, from its input's files to its commit.
func benchmarkStage(b *testing.B, name string, rows float64, stage func(h harness) Stage) {
	b.Run(name, func(b *testing.B) {
		s := stage(newHarness(b))
		for b.Loop() {
			newHarness(b).run(s)
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
	})
}

func BenchmarkLabels(b *testing.B) {
	for _, first := range []uint64{0, 1e12} {
		for column, rows := range map[string]uint64{"is_prime": 1e8, "moebius": 1e7, "totient": 2e6} {
			benchmarkStage(b, fmt.Sprintf("%s/%g", column, float64(first)), float64(rows), func(harness) Stage {
				return &Sieve{Range: span(first, first+rows), Columns: []string{column}}
			})
		}
	}
	benchmarkStage(b, "sample", 3e5, func(harness) Stage { return sampleOf(span(2, 1e13), 3e5, "moebius") })
}

func BenchmarkAnalyses(b *testing.B) {
	wheel := func(h harness) Input { return givenWheel(h, span(1e6, 3e6), 2, 3, 5) }
	benchmarkStage(b, "metrics/ties", 2e6, func(h harness) Stage { return &Metrics{Input: wheel(h)} })
	benchmarkStage(b, "metrics/distinct", 2e6, func(h harness) Stage {
		descriptor, rows := wheelRows(span(1e6, 3e6))
		for i, random := 0, rand.New(rand.NewPCG(1, 1)); i < len(rows); i++ {
			rows[i].Score, rows[i].Probability = float32(random.Float64()), random.Float32()
		}
		return &Metrics{Input: givenPredictions(h, descriptor, rows)}
	})
	benchmarkStage(b, "factorize/wheel", 2e6, func(h harness) Stage { return &Factorize{Input: wheel(h), Select: "false_positives"} })
	benchmarkStage(b, "factorize/1e12", 2e6, func(h harness) Stage {
		return &Factorize{Input: givenWheel(h, span(1e12, 1e12+2e6), 2, 3, 5), Select: "false_positives"}
	})
	benchmarkStage(b, "factorize/random", 2e4, func(h harness) Stage {
		return &Factorize{Input: h.run(sampleOf(arith.Range{Last: math.MaxUint64}, 2e4)), Select: "all"}
	})
	benchmarkStage(b, "distribution", 3e7, func(h harness) Stage {
		return &Distribution{Input: sievePrimes(h, span(0, 3e7)), Block: 1000, Compare: []Rows{{0, 1e7}}}
	})
	benchmarkStage(b, "agreement", 2e6, func(h harness) Stage {
		input := wheel(h)
		return &Agreement{Inputs: []Input{input, input, input}}
	})
	benchmarkStage(b, "explain", 1<<19, func(h harness) Stage { return &Explain{Input: wheel(h), Sample: 1 << 19} })
}
