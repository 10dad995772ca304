package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sieveline/sieveline/train/cpu"
	"github.com/sieveline/sieveline/train/kernels"
	"github.com/sieveline/sieveline/train/ops"
	"github.com/sieveline/sieveline/train/ops/opstest"
)

// benchmarkCases are the conformance suite's convolutions at the paper's size, and the other
// costly ops at the sizes of the built-in networks.
func benchmarkCases() (cases []opstest.Case) {
	r := rand.New(rand.NewPCG(1, 2))
	add := func(name string, op ops.Op, sizes ...[2]int) {
		c := opstest.Case{Name: name, Op: op}
		for _, size := range sizes {
			c.In = append(c.In, opstest.Random(r, ops.Shape{Rows: size[0], Cols: size[1]}))
		}
		cases = append(cases, c)
	}
	for _, s := range [][4]int{{16, 15, 4, 8}, {4, 100, 2, 16}, {4, 77, 3, 12}, {1, 401, 8, 32}} {
		examples, tokens, heads, width := s[0], s[1], s[2], s[2]*s[3]
		rows := examples * tokens
		attention := ops.Attention{Heads: heads, Queries: tokens, Keys: tokens}
		add(fmt.Sprintf("Attention_%dx%dx%d", examples, tokens, width), attention, [2]int{rows, 3 * width})
		add(fmt.Sprintf("LayerNorm_%dx%d", rows, width), ops.LayerNorm{}, [2]int{rows, width}, [2]int{1, width}, [2]int{1, width})
	}
	add("Attention_3x401x256", ops.Attention{Heads: 8, Queries: 3, Keys: 401}, [2]int{3, 256}, [2]int{401, 512})
	for _, c := range opstest.Cases() {
		if op, ok := c.Op.(ops.PatchConv); ok && op.In.Extent[0] == 75 || ok && op.In.Extent[0] == 38 && op.Stride == 1 {
			cases = append(cases, c)
		}
	}
	return cases
}

// BenchmarkOps reports each op's fastest run, which other programs have disturbed least.
func BenchmarkOps(b *testing.B) {
	level, err := kernels.Choose()
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range benchmarkCases() {
		b.Run(c.Name, func(b *testing.B) {
			kernel := cpu.New(level).Bind(c.Op, c.Call(true))
			forward, backward := time.Hour, time.Hour
			for b.Loop() {
				start := time.Now()
				kernel.Forward()
				middle := time.Now()
				kernel.Backward()
				forward, backward = min(forward, middle.Sub(start)), min(backward, time.Since(middle))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(forward.Seconds()*1e6, "forward-µs")
			b.ReportMetric(backward.Seconds()*1e6, "backward-µs")
		})
	}
}
