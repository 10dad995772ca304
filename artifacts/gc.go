package artifacts

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"
)

// Policy says what Collect may remove. A run goes only if it lies outside both Keep and
// OlderThan, of those that are set, and never if it is tagged or the latest.
type Policy struct {
	Pipeline  string        // whose runs to thin out, or "" for every pipeline's
	Keep      int           // how many of each pipeline's newest runs to keep, or 0
	OlderThan time.Duration // the age up to which runs are kept, or 0
	// Grace is how long work that no run has recorded is kept after its last write, so that it can be resumed.
	Grace  time.Duration
	DryRun bool
}

// Garbage is what Collect removed, or would remove.
type Garbage struct {
	Runs       []string     `json:"runs"`       // as <pipeline>/<id>
	Artifacts  []string     `json:"artifacts"`  // generations that were committed
	Unfinished []Unrecorded `json:"unfinished"` // generations that never were
	Files      int          `json:"files"`
	Bytes      int64        `json:"bytes"`
	Resumable  []Unrecorded `json:"resumable"` // generations that only Grace kept

	holds []string    // the names under which pins would protect all this
	keys  [3][]string // in the order of deletion
}

// Unrecorded is a generation that no run's record names.
type Unrecorded struct {
	Name    string    `json:"name"`
	Bytes   int64     `json:"bytes"`
	Written time.Time `json:"written"` // when it was last written to
}

// Whatever makes files visible is deleted before they are, so a gc that is cut off leaves only garbage.
const (
	recordsFirst = iota
	thenManifests
	thenTheRest
)

// Collect removes the runs that the policy lets go, and all that no remaining or running run needs.
// It deletes only files that are named as the store names its own.
func (s *Store) Collect(ctx context.Context, policy Policy) (*Garbage, error) {
	c := &collector{store: s, policy: policy, now: time.Now(), records: map[string]*runUses{}}
	if !s.Exists() {
		return newGarbage(), nil
	}
	if policy.DryRun {
		return c.plan(ctx)
	}
	clock, err := s.Pin(ctx)
	if err != nil {
		return nil, err
	}
	defer clock.Release()
	if c.now, err = clock.now(ctx); err != nil {
		return nil, err
	}
	candidates, err := c.plan(ctx)
	if err != nil {
		return nil, err
	}
	mark, err := s.lease(ctx, path.Join(marksFolder, clock.id), []byte(strings.Join(candidates.holds, "\n")), markTerm)
	if err != nil {
		return nil, err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
		defer cancel()
		mark.end(ctx)
	}()
	// From here on nobody starts to use what is marked, so a second look is final.
	c.marked = setOf(candidates.holds)
	garbage, err := c.plan(ctx)
	if err != nil {
		return nil, err
	}
	return garbage, s.sweep(ctx, garbage, mark)
}

func (s *Store) sweep(ctx context.Context, garbage *Garbage, mark *lease) error {
	for _, keys := range garbage.keys {
		err := each(ctx, keys, func(ctx context.Context, _ int, key string) error {
			if mark.lapsed() {
				return errors.New("gc was out of touch with the store for too long to go on safely: run it again")
			}
			return s.bucket.Delete(ctx, key)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

type collector struct {
	store   *Store
	policy  Policy
	now     time.Time
	records map[string]*runUses // by folder; records never change, so each is read once
	marked  map[string]bool     // nil until the mark is written

	held    map[string]bool
	garbage *Garbage
}

func newGarbage() *Garbage {
	return &Garbage{Runs: []string{}, Artifacts: []string{}, Unfinished: []Unrecorded{}, Resumable: []Unrecorded{}}
}

// plan reads pins, then runs, then objects. A run saves its record before it drops its pin,
// so in this order it is seen as one or the other.
func (c *collector) plan(ctx context.Context) (*Garbage, error) {
	c.garbage = newGarbage()
	if err := c.readLeases(ctx); err != nil {
		return nil, err
	}
	uses, err := c.planRuns(ctx)
	if err != nil {
		return nil, err
	}
	return c.garbage, c.planObjects(ctx, uses)
}

func (c *collector) protected(hold string) bool {
	return c.held[hold] || c.marked != nil && !c.marked[hold]
}

func (c *collector) discard(step int, key string, size int64) {
	c.garbage.keys[step] = append(c.garbage.keys[step], key)
	c.garbage.Files++
	c.garbage.Bytes += size
}

// readLeases notes what live pins hold, and discards the pins and marks of dead processes.
func (c *collector) readLeases(ctx context.Context) error {
	pins, err := c.store.bucket.List(ctx, pinsFolder)
	if err != nil {
		return err
	}
	marks, err := c.store.bucket.List(ctx, marksFolder)
	if err != nil {
		return err
	}
	alive := map[string]bool{}
	for _, file := range slices.Concat(pins, marks) {
		if c.now.Sub(file.Modified) <= pinTerm {
			alive[leaseOwner(file.Key)] = true
		}
	}
	c.held = map[string]bool{}
	for _, file := range slices.Concat(pins, marks) {
		if owner := leaseOwner(file.Key); alive[owner] {
			c.held[path.Base(file.Key)] = true
		} else if len(owner) == 16 && strings.Trim(owner, "0123456789abcdef") == "" {
			c.discard(thenTheRest, file.Key, file.Size)
		}
	}
	return nil
}

func leaseOwner(key string) string { return strings.Split(key, "/")[1] }

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
