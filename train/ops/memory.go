package ops

// MemoryAttention is cross-attention together with the Linear that projects the encoder's output to
// its keys and values. With few queries, a back end can apply the weight to those instead of to every key.
//
// Inputs: Q [examples·Queries, width], memory [examples·Keys, width], weight [width, 2·width] and
// bias [1, 2·width]. The output is [examples·Queries, width].
type MemoryAttention struct {
	Heads         int
	Queries, Keys int // tokens in one example
}

// Roles implements Op.
func (MemoryAttention) Roles() []Role { return []Role{Activation, Activation, Parameter, Parameter} }

// Shape implements Op.
func (MemoryAttention) Shape(in []Shape) Shape { return in[0] }

// Reference implements Op.
func (op MemoryAttention) Reference(c *Call) Kernel {
	newPairs := func() *Tensor {
		shape := Shape{c.In[1].Rows, c.In[2].Cols}
		return &Tensor{Shape: shape, Floats: make([]float32, shape.Size())}
	}
	projection := &Call{In: c.In[1:], Out: newPairs()}
	attention := &Call{In: []*Tensor{c.In[0], projection.Out}, Out: c.Out, OutGrad: c.OutGrad}
	if c.OutGrad != nil {
		projection.OutGrad, projection.InGrads = newPairs(), c.InGrads[1:]
		attention.InGrads = []*Tensor{c.InGrads[0], projection.OutGrad}
	}
	project := Linear{}.Reference(projection)
	attend := Attention{Heads: op.Heads, Queries: op.Queries, Keys: op.Keys}.Reference(attention)
	return Kernel{
		Forward:  func() { project.Forward(); attend.Forward() },
		Backward: func() { project.Forward(); attend.Backward(); project.Backward() },
	}
}
