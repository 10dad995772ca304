package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	pinTerm   = 10 * time.Minute
	markTerm  = time.Minute
	aliveName = "alive"
)

// Pin keeps gc away from what a running command uses.
//
// A pin writes a hold and then reads the marks. gc writes its mark and then reads the holds. So
// at least one sees the other: gc spares the artifact, or the pin waits until gc is done with it.
type Pin struct {
	store *Store
	id    string
	lease *lease

	mu   sync.Mutex
	held map[string]bool
}

// Pin starts a pin that holds nothing yet. It stays fresh until Release.
func (s *Store) Pin(ctx context.Context) (*Pin, error) {
	p, err := s.startPin(ctx)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		err = fmt.Errorf("cannot write to the store %s (%w): use another with --store, which pipeline copy can fill from this one", s.Path(""), err)
	}
	return p, err
}

func (s *Store) startPin(ctx context.Context) (*Pin, error) {
	if err := s.create(ctx); err != nil {
		return nil, err
	}
	p := &Pin{store: s, id: randomHex(8), held: map[string]bool{}}
	var err error
	if p.lease, err = s.lease(ctx, pinKey(p.id, aliveName), nil, pinTerm); err != nil {
		return nil, err
	}
	s.pins.Store(p.id, p)
	return p, nil
}

// pinned runs do with a pin that holds the given names.
func (s *Store) pinned(ctx context.Context, names []string, do func() error) error {
	p, err := s.Pin(ctx)
	if err != nil {
		return err
	}
	defer p.Release()
	if err := each(ctx, names, func(ctx context.Context, _ int, name string) error { return p.hold(ctx, name) }); err != nil {
		return err
	}
	return do()
}

func pinKey(id, name string) string { return path.Join(pinsFolder, id, name) }

// Hold protects every generation of an artifact, and all attempts at it, until Release.
// Call it before Lookup: what was seen earlier may since have been collected.
func (p *Pin) Hold(ctx context.Context, ref Ref) error { return p.hold(ctx, ref.object()) }

func (p *Pin) hold(ctx context.Context, name string) error {
	p.mu.Lock()
	p.held[name] = true
	p.mu.Unlock()
	if err := p.store.bucket.Signal(ctx, pinKey(p.id, name), nil); err != nil {
		return err
	}
	for {
		if marked, err := p.marked(ctx, name); !marked || err != nil {
			return err
		}
		if err := sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

// marked reports whether a running gc may be deleting something.
func (p *Pin) marked(ctx context.Context, name string) (bool, error) {
	marks, err := p.store.bucket.List(ctx, marksFolder)
	if err != nil || len(marks) == 0 {
		return false, err
	}
	now, err := p.now(ctx)
	if err != nil {
		return false, err
	}
	for _, mark := range marks {
		if now.Sub(mark.Modified) > markTerm {
			continue
		}
		data, err := p.store.bucket.Read(ctx, mark.Key)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		if slices.Contains(strings.Split(string(data), "\n"), name) {
			return true, nil
		}
	}
	return false, nil
}

// now reads the bucket's clock, at most one renewal late. Being late only makes leases last longer.
func (p *Pin) now(ctx context.Context) (time.Time, error) {
	alive, err := p.store.bucket.Stat(ctx, p.lease.key)
	return alive.Modified, err
}

// Release ends the pin. What it cannot remove expires.
func (p *Pin) Release() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	p.store.pins.Delete(p.id)
	p.mu.Lock()
	keys := slices.Collect(maps.Keys(p.held))
	p.mu.Unlock()
	for i, name := range keys {
		keys[i] = pinKey(p.id, name)
	}
	_ = p.store.deleteAll(ctx, keys)
	p.lease.end(ctx)
}

// recoverPins deals with a process that slept for so long that gc may have ignored its pin:
// it holds the run's artifacts anew, and checks that they are still there.
func (s *Store) recoverPins(ctx context.Context, run *Run) error {
	for _, value := range s.pins.Range {
		p := value.(*Pin)
		if !p.lease.lapsed() {
			continue
		}
		if err := s.bucket.Signal(ctx, p.lease.key, nil); err != nil {
			return err
		}
		err := each(ctx, run.Artifacts(), func(ctx context.Context, _ int, m *Manifest) error {
			if err := p.Hold(ctx, m.Ref); err != nil {
				return err
			}
			return s.Intact(ctx, m)
		})
		if err != nil {
			return fmt.Errorf("the run was out of touch with the store for minutes, and gc may have run meanwhile: %w", err)
		}
	}
	return nil
}

// heldElsewhere reports whether a run other than the caller's holds an artifact. It can go by this
// machine's clock, since a wrong answer loses only time or space.
func (s *Store) heldElsewhere(ctx context.Context, ref Ref) (bool, error) {
	ids, err := s.bucket.Names(ctx, pinsFolder)
	if err != nil {
		return false, err
	}
	own := 0
	for _, id := range ids {
		if pin, ok := s.pins.Load(id); ok {
			if pin.(*Pin).holds(ref.object()) {
				own++
			}
			continue
		}
		if id == s.employer.Load() {
			continue
		}
		alive, err := s.bucket.Stat(ctx, pinKey(id, aliveName))
		if err == nil && time.Since(alive.Modified) < pinTerm {
			if _, err = s.bucket.Stat(ctx, pinKey(id, ref.object())); err == nil {
				return true, nil
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	return own > 1, nil
}

func (p *Pin) holds(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.held[name]
}
