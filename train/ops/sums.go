package ops

// Sum adds two matrices of one shape.
type Sum struct{}

// Roles implements Op.
func (Sum) Roles() []Role { return []Role{Summand, Summand} }

// Shape implements Op.
func (Sum) Shape(in []Shape) Shape { return in[0] }

// Reference implements Op.
func (Sum) Reference(c *Call) Kernel {
	forward := func() {
		copy(c.Out.Floats, c.In[0].Floats)
		addScaled(c.Out.Floats, c.In[1].Floats, 1)
	}
	return Kernel{forward, func() {}}
}

// AddRows adds row (r mod Period) of a table to each row r of x: a position embedding, or with
// Period 1 a bias.
//
// Inputs: x [rows, width], table [Period or more, width].
type AddRows struct {
	Period int
	ReLU   bool
}

// Roles implements Op.
func (AddRows) Roles() []Role { return []Role{Activation, Parameter} }

// Shape implements Op.
func (AddRows) Shape(in []Shape) Shape { return in[0] }

// Reference implements Op.
func (op AddRows) Reference(c *Call) Kernel {
	forward := func() {
		copy(c.Out.Floats, c.In[0].Floats)
		for r := range c.Out.Rows {
			addScaled(c.Out.Row(r), c.In[1].Row(r%op.Period), 1)
		}
		if op.ReLU {
			relu(c.Out.Floats)
		}
	}
	backward := func() {
		for r := range c.Out.Rows {
			dx := c.InGrads[0].Row(r)
			gradBeforeReLU(dx, c, r, op.ReLU)
			addScaled(c.InGrads[1].Row(r%op.Period), dx, 1)
		}
	}
	return Kernel{forward, backward}
}

// Pool sums each run of Group consecutive rows, and multiplies by Scale.
type Pool struct {
	Group int
	Scale float32
}

// Roles implements Op.
func (Pool) Roles() []Role { return []Role{Activation} }

// Shape implements Op.
func (op Pool) Shape(in []Shape) Shape { return Shape{in[0].Rows / op.Group, in[0].Cols} }

// Reference implements Op.
func (op Pool) Reference(c *Call) Kernel {
	x := c.In[0]
	forward := func() {
		clear(c.Out.Floats)
		for r := range x.Rows {
			addScaled(c.Out.Row(r/op.Group), x.Row(r), op.Scale)
		}
	}
	backward := func() {
		clear(c.InGrads[0].Floats)
		for r := range x.Rows {
			addScaled(c.InGrads[0].Row(r), c.OutGrad.Row(r/op.Group), op.Scale)
		}
	}
	return Kernel{forward, backward}
}
