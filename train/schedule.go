package train

import (
	"math"

	"github.com/sieveline/sieveline/train/nets"
)

// rateAt gives the learning rate of a step, counted from 1.
func rateAt(o nets.Optimizer, step, steps int, p plateau) float64 {
	if step <= o.Warmup {
		return o.Rate * float64(step) / float64(o.Warmup)
	}
	switch o.Decay {
	case nets.Plateau:
		return math.Ldexp(o.Rate, -p.Halvings)
	case nets.Linear:
		return o.Rate * float64(steps-step+1) / float64(steps-o.Warmup)
	case nets.InverseSqrt:
		return o.Rate * math.Sqrt(float64(max(o.Warmup, 1))/float64(step))
	}
	return o.Rate
}

// endsPeriod says whether plateau decay may change the rate after a step.
func endsPeriod(o nets.Optimizer, step int) bool {
	return o.Decay == nets.Plateau && step > o.Warmup && (step-o.Warmup)%max(o.Patience, 1) == 0
}

// plateau counts the periods whose mean training loss was not 1% below the best before them.
type plateau struct {
	Period   mean    `json:"period"`
	Best     float64 `json:"best"`
	Periods  int     `json:"periods"`
	Halvings int     `json:"halvings"`
}

func (p *plateau) observe(loss float64, patience int) {
	if p.Period.add(loss); p.Period.Count < patience {
		return
	}
	if loss = p.Period.take(); p.Periods == 0 || loss < 0.99*p.Best {
		p.Best = loss
	} else {
		p.Halvings++
	}
	p.Periods++
}

// mean is a running mean.
type mean struct {
	Sum   float64 `json:"sum"`
	Count int     `json:"count"`
}

func (m *mean) add(x float64) { m.merge(mean{x, 1}) }

func (m *mean) merge(other mean) { m.Sum, m.Count = m.Sum+other.Sum, m.Count+other.Count }

func (m *mean) value() float64 { return m.Sum / float64(m.Count) }

// take returns the mean and starts afresh.
func (m *mean) take() float64 {
	value := m.value()
	*m = mean{}
	return value
}
