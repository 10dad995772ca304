package isa

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx2 has no register to spare for the tail's mask. It keeps the mask's address in the
// integer scratch register, and reads the mask for each use.
type avx2 struct {
	avx
	masks operand.Mem // eight lanes of ones, then eight of zeros
}

// AVX2 returns the translation to AVX2 with FMA.
func AVX2() Target {
	x := avx2{avx: avx{x86: newX86(), size: reg.S256, count: 16}}
	x.masks = x.asm.StaticGlobal("tailMasks")
	x.asm.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, lanes := range []operand.U64{math.MaxUint64, 0} {
		for range x.lanes() / 2 {
			x.asm.AppendDatum(lanes)
		}
	}
	return x
}

func (avx2) Name() string { return "AVX2" }

func (x avx2) registers() (int, int) { return len(x86Integers), x.count - 1 }

func (x avx2) setTail(lanes Reg) {
	x.asm.LEAQ(x.masks.Offset(x.lanes()*FloatBytes), x86Scratch)
	for range FloatBytes {
		x.asm.SUBQ(x86Integers[lanes], x86Scratch)
	}
}

func (x avx2) mask() reg.Register {
	x.asm.VMOVUPS(operand.Mem{Base: x86Scratch}, x.scratch())
	return x.scratch()
}

func (x avx2) load(dst int, from Addr, tail bool) {
	if tail {
		x.asm.VMASKMOVPS(memory(from), x.mask(), x.vec(dst))
		return
	}
	x.asm.VMOVUPS(memory(from), x.vec(dst))
}

func (x avx2) store(to Addr, src int, tail bool) {
	if tail {
		x.asm.VMASKMOVPS(x.vec(src), x.mask(), memory(to))
		return
	}
	x.asm.VMOVUPS(x.vec(src), memory(to))
}

func (x avx2) clearPastTail(v int) { x.asm.VANDPS(x.mask(), x.vec(v), x.vec(v)) }

func (x avx2) loadQuad(dst, quad int, from Addr) {
	if quad == 0 {
		x.asm.VMOVUPS(memory(from), sized(dst, reg.S128))
		return
	}
	x.asm.VINSERTF128(operand.U8(quad), memory(from), x.vec(dst), x.vec(dst))
}

func (x avx2) keepWherePositive(v, gate int) {
	x.clear(x.scratch())
	x.asm.VCMPPS(lessThan, x.vec(gate), x.scratch(), x.vec(gate))
	x.asm.VANDPS(x.vec(gate), x.vec(v), x.vec(v))
}

func (x avx2) reduceLanes(op binaryOp, v int) {
	const swapHalves = operand.U8(1)
	x.asm.VPERM2F128(swapHalves, x.vec(v), x.vec(v), x.scratch())
	x.binary(op, v, v, x.count-1)
	x.reduceQuads(op, v)
}
