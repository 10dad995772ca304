package artifacts

import (
	"context"
	"sync"
	"time"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

const (
	// renewal is how often a lease is rewritten.
	renewal = 10 * time.Second
	// farewell bounds the tidying up after a run, which goes on even when the run was interrupted.
	farewell = 5 * time.Second
)

// lease is a file that its owner keeps rewriting. Others take it as void once it is older than
// its term, by the bucket's clock, so the death of its owner blocks nobody for long.
type lease struct {
	bucket bucket.Bucket
	key    string
	term   time.Duration
	stop   context.CancelFunc
	ended  sync.WaitGroup

	mu      sync.Mutex
	renewed time.Time
	broken  bool
}

// wallClock has no monotonic reading, since that clock stands still while a machine sleeps.
func wallClock() time.Time { return time.Now().Round(0) }

func (s *Store) lease(ctx context.Context, key string, data []byte, term time.Duration) (*lease, error) {
	l := &lease{bucket: s.bucket, key: key, term: term, renewed: wallClock()}
	if err := s.bucket.Signal(ctx, key, data); err != nil {
		return nil, err
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.ended.Go(func() {
		for sleep(ctx, renewal) == nil {
			if started := wallClock(); s.bucket.Signal(ctx, key, data) == nil {
				l.mu.Lock()
				l.broken, l.renewed = l.overdue(), started
				l.mu.Unlock()
			}
		}
	})
	return l, nil
}

// lapsed reports whether others may at any time have taken the lease as void.
func (l *lease) lapsed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.overdue()
}

func (l *lease) overdue() bool { return l.broken || wallClock().Sub(l.renewed) > l.term/2 }

// end stops renewing the lease and removes it. If that fails, it runs out by itself.
func (l *lease) end(ctx context.Context) {
	l.stop()
	l.ended.Wait()
	_ = l.bucket.Delete(ctx, l.key)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
