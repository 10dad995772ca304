package train

import (
	"sync/atomic"
	"testing"
	"time"
)

func TestTeamRunsEachItemOnceOnAnAllowedWorker(t *testing.T) {
	team := newTeam()
	defer team.stop()
	for round := range 300 {
		threads, runs := 1+round%5, make([]atomic.Int32, round%11)
		team.resize(threads)
		team.run(len(runs), func(worker, item int) {
			if runs[item].Add(1); worker >= threads {
				t.Errorf("worker %d ran with %d threads", worker, threads)
			}
		})
		for item := range runs {
			if got := runs[item].Load(); got != 1 {
				t.Fatalf("item %d ran %d times", item, got)
			}
		}
	}
}

func TestGovernorFollowsTheFasterWay(t *testing.T) {
	const alone = time.Millisecond
	var g governor
	for _, together := range []time.Duration{alone / 2, 2 * alone, alone / 2} {
		var total time.Duration
		for range 30_000 {
			took := []time.Duration{alone, together}[g.threads(2)-1]
			g.observe(took)
			total += took
		}
		if best := 30_000 * min(alone, together); total > best*11/10 {
			t.Errorf("steps of %v on two threads took %v, and could take %v", together, total, best)
		}
	}
}
