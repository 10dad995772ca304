package isa

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lessThan is the predicate of VCMPPS that is false for a NaN.
const lessThan = operand.U8(0x11)

// avx is the part of the translation that AVX2 and AVX-512 share.
// The last vector register is scratch, for values within one operation.
type avx struct {
	x86
	size  reg.Spec
	count int
}

func sized(v int, size reg.Spec) reg.Register {
	return reg.LookupPhysical(reg.KindVector, reg.Index(v), size)
}

func (x avx) vec(v int) reg.Register { return sized(v, x.size) }

func (x avx) scratch() reg.Register { return x.vec(x.count - 1) }

func (x avx) lanes() int { return int(x.size.Size()) / FloatBytes }

func (x avx) storeFirstLane(to Addr, src int) { x.asm.VMOVSS(sized(src, reg.S128), memory(to)) }

func (x avx) broadcast(dst int, from Addr) { x.asm.VBROADCASTSS(memory(from), x.vec(dst)) }

func (x avx) broadcastArgument(dst int, from slot) {
	x.asm.VBROADCASTSS(operand.NewParamAddr(from.name, from.offset), x.vec(dst))
}

func (x avx) clear(v reg.Register) { x.asm.VXORPS(v, v, v) }

func (x avx) fill(dst int, value float32) {
	if value == 0 {
		x.clear(x.vec(dst))
		return
	}
	x.asm.VBROADCASTSS(x.constant(value), x.vec(dst))
}

func (x avx) move(dst, src int) { x.asm.VMOVAPS(x.vec(src), x.vec(dst)) }

func (x avx) binary(op binaryOp, dst, a, b int) {
	instructions := [...]func(...operand.Op){
		add: x.asm.VADDPS, sub: x.asm.VSUBPS, mul: x.asm.VMULPS, div: x.asm.VDIVPS, maximum: x.asm.VMAXPS,
		interleaveLow: x.asm.VUNPCKLPS, interleaveHigh: x.asm.VUNPCKHPS,
	}
	instructions[op](x.vec(b), x.vec(a), x.vec(dst))
}

func (x avx) mulAdd(dst, a, b, c int) {
	switch dst {
	case c:
		x.asm.VFMADD231PS(x.vec(a), x.vec(b), x.vec(dst))
	case a:
		x.asm.VFMADD213PS(x.vec(c), x.vec(b), x.vec(dst))
	case b:
		x.asm.VFMADD213PS(x.vec(c), x.vec(a), x.vec(dst))
	default:
		x.move(dst, c)
		x.mulAdd(dst, a, b, dst)
	}
}

func (x avx) sqrt(dst, src int) { x.asm.VSQRTPS(x.vec(src), x.vec(dst)) }

func (x avx) shiftLeft(v, bits int) { x.asm.VPSLLD(operand.U8(bits), x.vec(v), x.vec(v)) }

// reduceQuads finishes reduceLanes once every four lanes hold the same values.
func (x avx) reduceQuads(op binaryOp, v int) {
	const swapPairs, swapNeighbours = 0x4e, 0xb1
	for _, order := range []operand.U8{swapPairs, swapNeighbours} {
		x.asm.VPERMILPS(order, x.vec(v), x.scratch())
		x.binary(op, v, v, x.count-1)
	}
}
