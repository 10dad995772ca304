package cpu

import (
	"math"

	"github.com/sieveline/sieveline/train/ops"
)

func (b *Backend) softmaxLoss(op ops.SoftmaxLoss, c *ops.Call) ops.Kernel {
	logits, labels := c.In[0], c.In[1]
	exponentials := ops.Tensor{Shape: logits.Shape, Floats: make([]float32, logits.Size())}
	sums := make([]float32, logits.Rows)
	forward := func() {
		var loss float64
		for r, label := range labels.Ints {
			if label != ops.Ignored {
				var shift float32
				shift, sums[r] = b.level.Exponentials(exponentials.Row(r), logits.Row(r))
				loss += float64(op.Weight(label)) * (math.Log(float64(sums[r])) + float64(shift-logits.Row(r)[label]))
			}
		}
		c.Out.Floats[0] = float32(loss)
	}
	backward := func() {
		for r, label := range labels.Ints {
			grad := c.InGrads[0].Row(r)
			if label == ops.Ignored {
				clear(grad)
				continue
			}
			weight := c.OutGrad.Floats[0] * op.Weight(label)
			b.level.Scale(grad, exponentials.Row(r), weight/sums[r])
			grad[label] -= weight
		}
	}
	return ops.Kernel{Forward: forward, Backward: backward}
}
