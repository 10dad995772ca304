package workers

import (
	"context"
	"sync"
	"time"

	"github.com/sieveline/sieveline/stages"
)

// A workflow costs the server more than a small stage costs a worker, so small stages travel
// together. These keep a bundle to about a second of work.
const (
	bundleStages = 32
	bundleSize   = 100_000
	// gathering is how long a bundle waits to be filled.
	gathering = 50 * time.Millisecond
)

// isSmall leaves out networks and programs, whose size says nothing of their cost.
func isSmall(kind stages.Kind, plan stages.Plan) bool {
	return !kind.OnDevice && !kind.RunsProgram && plan.Parts <= 1 && plan.Size <= bundleSize/2
}

// A bundle is the small stages that ride on another's order. It only saves time: a rider that is
// not in the store afterwards is ordered by itself, and so has its own attempts and errors.
type bundle struct {
	riders []item
	size   int64
	// done is closed when the order has ended.
	done chan struct{}
}

// A bundler holds the bundle that still has room.
type bundler struct {
	mutex   sync.Mutex
	filling *bundle
}

// join adds a stage to a bundle, or else starts one that the stage must lead.
func (g *bundler) join(it item, size int64) (b *bundle, leads bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if b = g.filling; b != nil && len(b.riders)+1 < bundleStages && b.size+size <= bundleSize {
		b.riders, b.size = append(b.riders, it), b.size+size
		return b, false
	}
	g.filling = &bundle{size: size, done: make(chan struct{})}
	return g.filling, true
}

// seal returns a bundle's riders once they have had time to join.
func (g *bundler) seal(ctx context.Context, b *bundle) []item {
	pause(ctx, gathering)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.filling == b {
		g.filling = nil
	}
	return b.riders
}
