package ops

// Embedding looks up one row of a table for each id, and sums each run of Bag consecutive rows.
//
// Inputs: ids [examples, columns], table [values, width]. The output is [examples·columns/Bag, width].
type Embedding struct {
	Bag int
	// Offsets, if not nil, has Bag entries and gives each place in a bag its own part of the table.
	Offsets []int32
}

// Roles implements Op.
func (Embedding) Roles() []Role { return []Role{Index, Parameter} }

// Shape implements Op.
func (op Embedding) Shape(in []Shape) Shape { return Shape{in[0].Size() / op.Bag, in[1].Cols} }

// Reference implements Op.
func (op Embedding) Reference(c *Call) Kernel {
	ids := c.In[0]
	tableRow := func(i int) int {
		if op.Offsets == nil {
			return int(ids.Ints[i])
		}
		return int(ids.Ints[i] + op.Offsets[i%op.Bag])
	}
	forward := func() {
		clear(c.Out.Floats)
		for i := range ids.Ints {
			addScaled(c.Out.Row(i/op.Bag), c.In[1].Row(tableRow(i)), 1)
		}
	}
	backward := func() {
		for i := range ids.Ints {
			addScaled(c.InGrads[1].Row(tableRow(i)), c.OutGrad.Row(i/op.Bag), 1)
		}
	}
	return Kernel{forward, backward}
}
