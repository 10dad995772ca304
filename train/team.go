package train

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// team runs short parallel loops without allocating. The caller is worker 0. Workers claim items one
// at a time, so a helper that the system has put aside delays nothing that it has not begun.
type team struct {
	threads int
	wake    []chan struct{} // one for each helper
	helpers sync.WaitGroup

	task  func(worker, item int)
	items int
	// state holds the loop's number of workers above the count of its unclaimed items, in one word so
	// that a claim can never belong to an earlier loop.
	state   atomic.Int64
	pending atomic.Int32
	done    chan struct{}
}

// spin is how long a thread polls before it sleeps. Waking a thread costs about as much as a whole
// phase of a small network's step.
const spin = 300 * time.Microsecond

func newTeam() *team { return &team{threads: 1, done: make(chan struct{}, 1)} }

// resize sets the number of threads for the loops to come.
func (t *team) resize(threads int) {
	t.threads = threads
	for len(t.wake) < threads-1 {
		wake := make(chan struct{}, 1)
		t.wake = append(t.wake, wake)
		worker := len(t.wake)
		t.helpers.Go(func() { t.help(worker, wake) })
	}
}

// stop ends the helpers.
func (t *team) stop() {
	for _, wake := range t.wake {
		close(wake)
	}
	t.helpers.Wait()
}

// run calls task for each item from 0 up to items, and returns when all are done.
func (t *team) run(items int, task func(worker, item int)) {
	workers := min(t.threads, items)
	if workers <= 1 {
		for item := range items {
			task(0, item)
		}
		return
	}
	t.task, t.items = task, items
	t.pending.Store(int32(items))
	t.state.Store(int64(workers)<<32 | int64(items))
	for _, wake := range t.wake[:workers-1] {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
	t.work(0)
	await(t.done)
}

func (t *team) help(worker int, wake chan struct{}) {
	for await(wake) {
		t.work(worker)
	}
}

func (t *team) work(worker int) {
	for {
		state := t.state.Load()
		left := int(int32(state))
		if left == 0 || worker >= int(state>>32) {
			return
		}
		if t.state.CompareAndSwap(state, state-1) {
			t.task(worker, t.items-left)
			if t.pending.Add(-1) == 0 {
				t.done <- struct{}{}
			}
		}
	}
}

// await receives a signal, and reports false if the channel is closed instead.
func await(signal chan struct{}) (open bool) {
	for start := time.Now(); time.Since(start) < spin; runtime.Gosched() {
		select {
		case _, open = <-signal:
			return open
		default:
		}
	}
	_, open = <-signal
	return open
}
