package main

import "github.com/sieveline/sieveline/train/kernels/generate/isa"

var transpose = kernel{"transpose", "dst, src []float32, rows, cols, dstStride, srcStride int", emitTranspose}

const quad = 4

// emitTranspose moves blocks of one vector's rows by four columns, and leaves the edges that fill no block.
func emitTranspose(m *isa.Machine) {
	dst, src := m.Pointer("dst"), m.Pointer("src")
	dstStride, srcStride := m.Bytes("dstStride"), m.Bytes("srcStride")
	m.Steps(m.Arg("rows"), []int{m.Lanes()}, func(lanes int) {
		to, from := m.Copy(dst), m.Copy(src)
		m.Steps(m.Arg("cols"), []int{quad}, func(int) {
			block, row := m.Vec(quad), m.Copy(from)
			for i := range lanes {
				m.LoadQuad(block.Part(i%quad, 1), i/quad, isa.At(row))
				m.Advance(row, srcStride)
			}
			block = shuffle(m, shuffle(m, block))
			for i := range quad {
				m.StoreVector(isa.At(to), block.Part(i, 1))
				m.Advance(to, dstStride)
			}
			m.Increase(from, quad*isa.FloatBytes)
		})
		m.Increase(dst, lanes*isa.FloatBytes)
		down := m.Int(lanes)
		m.Multiply(down, srcStride)
		m.Advance(src, down)
	})
}

// shuffle is a perfect shuffle of each 4 x 4 square in four registers. Two of them transpose it.
func shuffle(m *isa.Machine, block isa.Vec) isa.Vec {
	out := m.Vec(quad)
	m.InterleaveLow(isa.Vec{out[0], out[2]}, block[:2], block[2:])
	m.InterleaveHigh(isa.Vec{out[1], out[3]}, block[:2], block[2:])
	return out
}
