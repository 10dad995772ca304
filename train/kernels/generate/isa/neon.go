package isa

import "math"

const (
	neonLanes   = 4
	neonScratch = 31
)

// neonInstruction is one that Go's assembler lacks, with its encoding on four floats and
// register 0 in every place, from the Arm Architecture Reference Manual.
type neonInstruction struct {
	name     string
	encoding uint32
}

var (
	neonBinary = [...]neonInstruction{
		add: {"fadd", 0x4e20d400}, sub: {"fsub", 0x4ea0d400}, mul: {"fmul", 0x6e20dc00},
		div: {"fdiv", 0x6e20fc00}, maximum: {"fmax", 0x4e20f400},
		interleaveLow: {"zip1", 0x4e803800}, interleaveHigh: {"zip2", 0x4e807800},
	}
	neonPairwise  = [...]neonInstruction{add: {"faddp", 0x6e20d400}, maximum: {"fmaxp", 0x6e20f400}}
	neonSqrt      = neonInstruction{"fsqrt", 0x6ea1f800}
	neonAboveZero = neonInstruction{"fcmgt #0", 0x4ea0c800}
)

// neon has no masks, so it moves the tail one lane at a time.
type neon struct{ arm64 }

// NEON returns the translation to arm64's vector instructions.
func NEON() Target { return neon{newARM64()} }

func (neon) Name() string { return "NEON" }

func (neon) lanes() int { return neonLanes }

func (neon) registers() (int, int) { return arm64Integers, neonScratch }

func (n neon) encode(i neonInstruction, dst int, sources ...int) {
	word := i.encoding | uint32(dst)
	for place, src := range sources {
		word |= uint32(src) << [...]int{5, 16}[place]
	}
	n.emit("WORD $%#08x // %s %v -> %d", word, i.name, sources, dst)
}

func (n neon) setTail(lanes Reg) { n.emit("MOVD R%d, %s", lanes, arm64Tail) }

// laterLanes emits one instruction for lane 1 and one for lane 2. A branch of the given kind
// skips each, after a comparison of the tail's length with the lane.
func (n neon) laterLanes(skip string, instruction func(lane int)) {
	for lane := 1; lane < neonLanes-1; lane++ {
		n.emit("CMP $%d, %s", lane, arm64Tail)
		n.emit("%s 2(PC)", skip)
		instruction(lane)
	}
}

func (n neon) load(dst int, from Addr, tail bool) {
	if !tail {
		n.emit("FMOVQ %s, F%d", n.operand(from), dst)
		return
	}
	n.compute(arm64Scratch, from)
	n.emit("FMOVS.P 4(%s), F%d", arm64Scratch, dst)
	n.laterLanes("BLS", func(lane int) { n.emit("VLD1.P 4(%s), V%d.S[%d]", arm64Scratch, dst, lane) })
}

func (n neon) store(to Addr, src int, tail bool) {
	if !tail {
		n.emit("FMOVQ F%d, %s", src, n.operand(to))
		return
	}
	n.compute(arm64Scratch, to)
	n.emit("FMOVS.P F%d, 4(%s)", src, arm64Scratch)
	n.laterLanes("BLS", func(lane int) { n.emit("VST1.P V%d.S[%d], 4(%s)", src, lane, arm64Scratch) })
}

func (n neon) clearPastTail(v int) {
	clearLane := func(lane int) { n.emit("VMOV ZR, V%d.S[%d]", v, lane) }
	n.laterLanes("BHI", clearLane)
	clearLane(neonLanes - 1)
}

func (n neon) storeFirstLane(to Addr, src int) { n.emit("FMOVS F%d, %s", src, n.operand(to)) }

func (n neon) loadQuad(dst, _ int, from Addr) { n.load(dst, from, false) }

func (n neon) broadcast(dst int, from Addr) { n.emit("VLD1R (%s), [V%d.S4]", n.pointer(from), dst) }

func (n neon) broadcastArgument(dst int, from slot) {
	n.emit("FMOVS %s+%d(FP), F%d", from.name, from.offset, dst)
	n.emit("VDUP V%d.S[0], V%[1]d.S4", dst)
}

func (n neon) fill(dst int, value float32) {
	if value == 0 {
		n.emit("VMOVI $0, V%d.B16", dst)
		return
	}
	n.emit("MOVD $%#08x, %s", math.Float32bits(value), arm64Scratch)
	n.emit("VDUP %s, V%d.S4", arm64Scratch, dst)
}

func (n neon) move(dst, src int) { n.emit("VMOV V%d.B16, V%d.B16", src, dst) }

func (n neon) binary(op binaryOp, dst, a, b int) { n.encode(neonBinary[op], dst, a, b) }

func (n neon) mulAdd(dst, a, b, c int) {
	switch dst {
	case c:
		n.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", a, b, dst)
	case a, b:
		n.mulAdd(neonScratch, a, b, c)
		n.move(dst, neonScratch)
	default:
		n.move(dst, c)
		n.mulAdd(dst, a, b, dst)
	}
}

func (n neon) sqrt(dst, src int) { n.encode(neonSqrt, dst, src) }

func (n neon) shiftLeft(v, bits int) { n.emit("VSHL $%d, V%d.S4, V%[2]d.S4", bits, v) }

func (n neon) keepWherePositive(v, gate int) {
	n.encode(neonAboveZero, gate, gate)
	n.emit("VAND V%d.B16, V%d.B16, V%[2]d.B16", gate, v)
}

func (n neon) reduceLanes(op binaryOp, v int) {
	n.encode(neonPairwise[op], v, v, v)
	n.encode(neonPairwise[op], v, v, v)
}
