package train

import "time"

// governor decides whether short steps should use the threads on offer. Where other programs compete for
// the cores, such a step waits longer for a thread that the system has put aside than it would take alone.
// So the governor keeps to the faster way, and briefly tries the other now and then. No result depends on it.
type governor struct {
	alone, trying bool
	spent         time.Duration
	steps         int
	usual         time.Duration // a step's time before the trial
}

const (
	shortStep   = 5 * time.Millisecond
	trialLength = 20 * time.Millisecond
	trialEvery  = 800 * time.Millisecond
)

func (g *governor) threads(offered int) int {
	if g.alone {
		return 1
	}
	return offered
}

// observe records how long a step took.
func (g *governor) observe(took time.Duration) {
	g.spent, g.steps = g.spent+took, g.steps+1
	pace := g.spent / time.Duration(g.steps)
	switch {
	case g.trying && g.spent >= trialLength:
		*g = governor{alone: g.alone == (pace < g.usual)}
	case !g.trying && g.spent >= trialEvery && (g.alone || pace < shortStep):
		*g = governor{alone: !g.alone, trying: true, usual: pace}
	case g.spent >= trialEvery:
		*g = governor{}
	}
}
