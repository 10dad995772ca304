package ops

// PatchStem is a convolution and a ReLU over a one-hot image, which amounts to copying taps.
//
// Inputs: points [examples, 3], each the row m, column n and channel o of the single 1, and
// weight [channels in, Kernel·Kernel·channels out]. The output is [examples·Out().Cells(), channels out].
type PatchStem struct {
	Height, Width  int
	Kernel, Stride int
}

// Out is the output's patch.
func (op PatchStem) Out() Patch { return Point(op.Height, op.Width).Convolved(op.Kernel, op.Stride) }

// Roles implements Op.
func (PatchStem) Roles() []Role { return []Role{Index, Parameter} }

// Shape implements Op.
func (op PatchStem) Shape(in []Shape) Shape {
	return Shape{in[0].Rows * op.Out().Cells(), in[1].Cols / (op.Kernel * op.Kernel)}
}

// Reference implements Op.
func (op PatchStem) Reference(c *Call) Kernel {
	points, channels := c.In[0], c.Out.Cols
	dy := make([]float32, channels)
	forward := func() {
		clear(c.Out.Floats)
		op.EachTap(points, func(row, tap int) { copy(c.Out.Row(row), c.In[1].Floats[tap*channels:]) })
		relu(c.Out.Floats)
	}
	backward := func() {
		op.EachTap(points, func(row, tap int) {
			gradBeforeReLU(dy, c, row, true)
			addScaled(c.InGrads[1].Floats[tap*channels:], dy, 1)
		})
	}
	return Kernel{forward, backward}
}

// EachTap visits each live output row with its tap, counted through the whole weight.
func (op PatchStem) EachTap(points *Tensor, visit func(row, tap int)) {
	for e := range points.Rows {
		in, out := Point(op.Height, op.Width).Place(points, e), op.Out().Place(points, e)
		first := int(points.Ints[e*points.Cols+2]) * op.Kernel * op.Kernel
		out.eachLive(func(i, j int) {
			in.eachTap(i, j, op.Kernel, op.Stride, func(_, tap int) { visit(out.Row(i, j), first+tap) })
		})
	}
}

// PatchConv is a convolution of a patch, without bias, then the addition of an optional residual,
// then an optional ReLU. It equals the dense convolution, at the map's borders too.
// x must be a ReLU's output, and its gradient is zero wherever x is.
//
// Inputs: points as for PatchStem, x [examples·In.Cells(), channels in],
// weight [channels in, Kernel·Kernel·channels out], and optionally residual [examples·Residual.Cells(), channels out],
// whose live cells are all live in the output. The output is [examples·Out().Cells(), channels out].
type PatchConv struct {
	In, Residual   Patch
	Kernel, Stride int
	ReLU           bool
}

// Out is the output's patch.
func (op PatchConv) Out() Patch { return op.In.Convolved(op.Kernel, op.Stride) }

// Roles implements Op.
func (PatchConv) Roles() []Role { return []Role{Index, Activation, Parameter, Activation} }

// Shape implements Op.
func (op PatchConv) Shape(in []Shape) Shape {
	return Shape{in[0].Rows * op.Out().Cells(), in[2].Cols / (op.Kernel * op.Kernel)}
}

// Reference implements Op.
func (op PatchConv) Reference(c *Call) Kernel {
	dy := make([]float32, c.Out.Cols)
	forward := func() {
		clear(c.Out.Floats)
		for e := range c.In[0].Rows {
			op.forwardExample(c, e)
		}
		if op.ReLU {
			relu(c.Out.Floats)
		}
	}
	backward := func() {
		clear(c.InGrads[1].Floats)
		if len(c.In) > 3 {
			clear(c.InGrads[3].Floats)
		}
		for e := range c.In[0].Rows {
			op.backwardExample(c, e, dy)
		}
		gate(c.InGrads[1].Floats, c.In[1].Floats)
	}
	return Kernel{forward, backward}
}

func (op PatchConv) forwardExample(c *Call, example int) {
	points, x, weight, channels := c.In[0], c.In[1], c.In[2], c.Out.Cols
	in, out := op.In.Place(points, example), op.Out().Place(points, example)
	out.eachLive(func(i, j int) {
		y := c.Out.Row(out.Row(i, j))
		in.eachTap(i, j, op.Kernel, op.Stride, func(row, tap int) {
			for k, v := range x.Row(row) {
				addScaled(y, weight.Row(k)[tap*channels:][:channels], v)
			}
		})
	})
	if len(c.In) > 3 {
		skip := op.Residual.Place(points, example)
		skip.eachLive(func(i, j int) { addScaled(c.Out.Row(out.Row(i, j)), c.In[3].Row(skip.Row(i, j)), 1) })
	}
}

func (op PatchConv) backwardExample(c *Call, example int, dy []float32) {
	points, x, weight, channels := c.In[0], c.In[1], c.In[2], c.Out.Cols
	in, out := op.In.Place(points, example), op.Out().Place(points, example)
	out.eachLive(func(i, j int) {
		gradBeforeReLU(dy, c, out.Row(i, j), op.ReLU)
		in.eachTap(i, j, op.Kernel, op.Stride, func(row, tap int) {
			dx := c.InGrads[1].Row(row)
			for k, v := range x.Row(row) {
				dx[k] += dot(dy, weight.Row(k)[tap*channels:])
				addScaled(c.InGrads[2].Row(k)[tap*channels:], dy, v)
			}
		})
	})
	if len(c.In) > 3 {
		skip := op.Residual.Place(points, example)
		skip.eachLive(func(i, j int) { gradBeforeReLU(c.InGrads[3].Row(skip.Row(i, j)), c, out.Row(i, j), op.ReLU) })
	}
}
