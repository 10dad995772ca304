package ops

import "math"

// NormEpsilon is added to the variance in LayerNorm, as in PyTorch.
const NormEpsilon = 1e-5

// LayerNorm brings each row to mean 0 and variance 1, then scales and shifts each column.
//
// Inputs: x [rows, width], gain [1, width], bias [1, width].
type LayerNorm struct{}

// Roles implements Op.
func (LayerNorm) Roles() []Role { return []Role{Activation, Parameter, Parameter} }

// Shape implements Op.
func (LayerNorm) Shape(in []Shape) Shape { return in[0] }

// Reference implements Op.
func (LayerNorm) Reference(c *Call) Kernel {
	x, gain, bias := c.In[0], c.In[1], c.In[2]
	unit := make([]float32, x.Cols)
	forward := func() {
		for r := range x.Rows {
			standardise(unit, x.Row(r))
			y := c.Out.Row(r)
			for i, u := range unit {
				y[i] = u*gain.Floats[i] + bias.Floats[i]
			}
		}
	}
	backward := func() {
		for r := range x.Rows {
			scale := standardise(unit, x.Row(r))
			dy, dx := c.OutGrad.Row(r), c.InGrads[0].Row(r)
			for i, u := range unit {
				dx[i] = dy[i] * gain.Floats[i]
				c.InGrads[1].Floats[i] += dy[i] * u
				c.InGrads[2].Floats[i] += dy[i]
			}
			shift, slope := dot(dy, gain.Floats)/float32(x.Cols), dot(dx, unit)/float32(x.Cols)
			for i, u := range unit {
				dx[i] = scale * (dx[i] - shift - slope*u)
			}
		}
	}
	return Kernel{forward, backward}
}

// standardise writes (x − mean)·scale to dst, where scale is the inverse standard deviation.
func standardise(dst, x []float32) (scale float32) {
	var sum float32
	for _, v := range x {
		sum += v
	}
	for i, v := range x {
		dst[i] = v - sum/float32(len(x))
	}
	scale = float32(1 / math.Sqrt(float64(dot(dst, dst))/float64(len(x))+NormEpsilon))
	for i := range dst {
		dst[i] *= scale
	}
	return scale
}
