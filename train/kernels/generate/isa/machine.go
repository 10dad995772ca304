package isa

import (
	"fmt"

	"github.com/mmcloughlin/avo/gotypes"
)

// FloatBytes is the size of a lane.
const FloatBytes = 4

// Machine emits one function. Its registers are a stack: Scope frees those taken inside it,
// and so does every construct that has a body.
type Machine struct {
	Target
	signature         *gotypes.Signature
	integers, vectors int
	labels            int
}

// Emit adds a function to the target. Its signature is in Go's syntax, with no results.
func Emit(t Target, name, signature string, body func(*Machine)) error {
	parsed, err := gotypes.ParseSignature(signature)
	if err != nil {
		return fmt.Errorf("signature of %s: %w", name, err)
	}
	t.begin(name, signature, parsed.Bytes())
	body(&Machine{Target: t, signature: parsed})
	t.end()
	return nil
}

// Lanes is the number of floats in a vector register.
func (m *Machine) Lanes() int { return m.lanes() }

// FreeVectors is the number of vector registers not yet taken.
func (m *Machine) FreeVectors() int {
	_, vectors := m.registers()
	return vectors - m.vectors
}

// Reg takes an integer register.
func (m *Machine) Reg() Reg {
	if limit, _ := m.registers(); m.integers == limit {
		panic(m.Name() + " has run out of integer registers")
	}
	m.integers++
	return Reg(m.integers - 1)
}

// Scope runs body and frees the registers that it took.
func (m *Machine) Scope(body func()) {
	integers, vectors := m.integers, m.vectors
	body()
	m.integers, m.vectors = integers, vectors
}

// Int returns a register that holds a constant.
func (m *Machine) Int(value int) Reg {
	r := m.Reg()
	m.Set(r, value)
	return r
}

// Copy returns a register that holds the same as src.
func (m *Machine) Copy(src Reg) Reg {
	r := m.Reg()
	m.Address(r, At(src))
	return r
}

// Advance is dst += by.
func (m *Machine) Advance(dst, by Reg) { m.Address(dst, Indexed(dst, by, 1)) }

// Increase is dst += by.
func (m *Machine) Increase(dst Reg, by int) { m.Address(dst, At(dst).Plus(by)) }

// Arg returns a register that holds an int argument.
func (m *Machine) Arg(name string) Reg { return m.word(m.signature.Params().Lookup(name)) }

// Pointer returns a register that holds the address of a slice argument's first element.
func (m *Machine) Pointer(name string) Reg { return m.word(m.signature.Params().Lookup(name).Base()) }

// Len returns a register that holds the length of a slice argument.
func (m *Machine) Len(name string) Reg { return m.word(m.signature.Params().Lookup(name).Len()) }

// Bytes returns a register that holds the size in bytes of an argument that counts floats.
func (m *Machine) Bytes(name string) Reg {
	r := m.Arg(name)
	m.Double(r, 2)
	return r
}

func (m *Machine) word(c gotypes.Component) Reg {
	r := m.Reg()
	m.loadArgument(r, slotOf(c))
	return r
}

func slotOf(c gotypes.Component) slot {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return slot{basic.Addr.Symbol.Name, basic.Addr.Disp}
}

// WithoutDenormals runs body with denormal numbers treated as zero, on processors that
// would otherwise take a hundred cycles over each.
func (m *Machine) WithoutDenormals(body func()) { m.flushDenormals(body) }
