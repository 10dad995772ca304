package isa

// Vec is a group of vector registers that operations treat as one long vector.
// An operand that is shorter than the result repeats.
type Vec []int

func (v Vec) at(i int) int { return v[i%len(v)] }

// Part is the i-th stretch of size registers.
func (v Vec) Part(i, size int) Vec { return v[i*size : (i+1)*size] }

// Vec takes a number of vector registers.
func (m *Machine) Vec(count int) Vec {
	if count > m.FreeVectors() {
		panic(m.Name() + " has run out of vector registers")
	}
	v := make(Vec, count)
	for i := range v {
		v[i] = m.vectors + i
	}
	m.vectors += count
	return v
}

// Constant returns count registers with value in every lane.
func (m *Machine) Constant(count int, value float32) Vec {
	v := m.Vec(count)
	m.Fill(v, value)
	return v
}

// Scalar returns a register with a float32 argument in every lane.
func (m *Machine) Scalar(name string) Vec {
	v := m.Vec(1)
	m.broadcastArgument(v[0], slotOf(m.signature.Params().Lookup(name)))
	return v
}

// Fill puts value in every lane.
func (m *Machine) Fill(dst Vec, value float32) {
	for _, r := range dst {
		m.fill(r, value)
	}
}

// Broadcast puts the float at an address in every lane of one register.
func (m *Machine) Broadcast(dst Vec, from Addr) { m.broadcast(dst[0], from) }

// StoreScalar writes the first lane.
func (m *Machine) StoreScalar(to Addr, src Vec) { m.storeFirstLane(to, src[0]) }

// StoreVector writes one whole register.
func (m *Machine) StoreVector(to Addr, src Vec) { m.store(to, src[0], false) }

// LoadQuad reads four floats into lanes 4*quad and up of one register. Quad 0 must come first.
func (m *Machine) LoadQuad(dst Vec, quad int, from Addr) { m.loadQuad(dst[0], quad, from) }

// Move is dst = src.
func (m *Machine) Move(dst, src Vec) {
	for i, r := range dst {
		m.move(r, src.at(i))
	}
}

func (m *Machine) apply(op binaryOp, dst, a, b Vec) {
	for i, r := range dst {
		m.binary(op, r, a.at(i), b.at(i))
	}
}

// Add is dst = a + b.
func (m *Machine) Add(dst, a, b Vec) { m.apply(add, dst, a, b) }

// Sub is dst = a - b.
func (m *Machine) Sub(dst, a, b Vec) { m.apply(sub, dst, a, b) }

// Mul is dst = a * b.
func (m *Machine) Mul(dst, a, b Vec) { m.apply(mul, dst, a, b) }

// Div is dst = a / b.
func (m *Machine) Div(dst, a, b Vec) { m.apply(div, dst, a, b) }

// Max is dst = max(a, b). A NaN in b comes through.
func (m *Machine) Max(dst, a, b Vec) { m.apply(maximum, dst, a, b) }

// InterleaveLow makes each four lanes of dst a0, b0, a1, b1.
func (m *Machine) InterleaveLow(dst, a, b Vec) { m.apply(interleaveLow, dst, a, b) }

// InterleaveHigh makes each four lanes of dst a2, b2, a3, b3.
func (m *Machine) InterleaveHigh(dst, a, b Vec) { m.apply(interleaveHigh, dst, a, b) }

// MulAdd is dst = a*b + c, rounded once.
func (m *Machine) MulAdd(dst, a, b, c Vec) {
	for i, r := range dst {
		m.mulAdd(r, a.at(i), b.at(i), c.at(i))
	}
}

// Sqrt is dst = √src.
func (m *Machine) Sqrt(dst, src Vec) {
	for i, r := range dst {
		m.sqrt(r, src.at(i))
	}
}

// ShiftLeft shifts the bits of each lane.
func (m *Machine) ShiftLeft(v Vec, bits int) {
	for _, r := range v {
		m.shiftLeft(r, bits)
	}
}

// KeepWherePositive clears the lanes of v where gate is not above zero. It overwrites gate.
func (m *Machine) KeepWherePositive(v, gate Vec) {
	for i, r := range v {
		m.keepWherePositive(r, gate[i])
	}
}

// Fold combines the halves of v until only the first size registers are left, and returns those.
// The length of v must be size times a power of two.
func (m *Machine) Fold(v Vec, size int, combine func(dst, a, b Vec)) Vec {
	for len(v) > size {
		half := len(v) / 2
		combine(v[:half], v[:half], v[half:])
		v = v[:half]
	}
	return v
}

// SumLanes puts the sum of each register's lanes in all of them.
func (m *Machine) SumLanes(v Vec) {
	for _, r := range v {
		m.reduceLanes(add, r)
	}
}

// MaxLanes puts the greatest of one register's lanes in all of them.
func (m *Machine) MaxLanes(v Vec) { m.reduceLanes(maximum, v[0]) }
