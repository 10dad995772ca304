package artifacts

import (
	"context"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// Verification is the result of Verify.
type Verification struct {
	Files    int       `json:"files"`
	Bytes    int64     `json:"bytes"`
	Problems []Problem `json:"problems"`
}

// Damaged counts the problems that were not repaired.
func (v *Verification) Damaged() (count int) {
	for _, problem := range v.Problems {
		if !problem.Repaired {
			count++
		}
	}
	return count
}

// Problem is one damaged or missing file.
type Problem struct {
	Path     string   `json:"path"`
	Cause    string   `json:"cause"`
	Runs     []string `json:"runs,omitempty"` // that need it, as <pipeline>/<id>
	Repaired bool     `json:"repaired"`
}

// claim is a file that some manifests or run records name.
type claim struct {
	ref    Ref
	file   File
	owners []string // their keys
	damage *DamagedError
}

type verifier struct {
	store    *Store
	repair   bool
	claims   map[string]*claim
	recorded map[Ref]recordedManifest
	notes    map[string]bool
	Verification
}

// Verify checks every run record and manifest, and hashes every file that they name. It notes
// damage in the store, so that no run uses it. With repair, it restores a damaged file from
// another with the same hash, as a rebuilt generation has, a manifest from a run's record, and
// all that Refresh does.
func (s *Store) Verify(ctx context.Context, repair bool) (*Verification, error) {
	v := &verifier{store: s, repair: repair, claims: map[string]*claim{}, recorded: map[Ref]recordedManifest{}, notes: map[string]bool{}}
	v.Problems = []Problem{}
	steps := []func(context.Context) error{v.eachPipeline(v.readRecords), v.eachPipeline(v.checkNamedRuns), v.readManifests, v.hashFiles}
	if repair {
		steps = append(steps, v.eachPipeline(v.refreshRuns))
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(v.Problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return &v.Verification, nil
}

func (v *verifier) claim(m *Manifest, owner string) {
	for _, file := range m.Files() {
		if v.claims[file.Path] == nil {
			v.claims[file.Path] = &claim{ref: m.Ref, file: file}
		}
		v.claims[file.Path].owners = append(v.claims[file.Path].owners, owner)
	}
}

func (v *verifier) hashFiles(ctx context.Context) error {
	claims := slices.Collect(maps.Values(v.claims))
	err := each(ctx, claims, func(ctx context.Context, _ int, c *claim) error {
		if err := v.store.ReadFile(ctx, c.ref, c.file, io.Discard); !errors.As(err, &c.damage) {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	sound := map[string]*claim{}
	for _, c := range claims {
		if v.Files, v.Bytes = v.Files+1, v.Bytes+c.file.Bytes; c.damage == nil {
			sound[c.file.SHA256] = c
		}
	}
	for _, c := range claims {
		if err := v.settle(ctx, c, sound[c.file.SHA256]); err != nil {
			return err
		}
	}
	return nil
}

// settle reports a claim's damage, repairs it from its twin if it may, and removes a note that no longer holds.
func (v *verifier) settle(ctx context.Context, c, twin *claim) error {
	if c.damage != nil {
		problem := Problem{Path: c.file.Path, Cause: c.damage.Cause.Error(), Repaired: v.repair && twin != nil}
		if claimed, err := v.stillClaimed(ctx, c, &problem); !claimed || err != nil {
			return err
		}
		if v.Problems = append(v.Problems, problem); !problem.Repaired {
			return nil
		}
		if err := v.store.copyFile(ctx, twin.ref, twin.file, v.store, c.file.Path); err != nil {
			return err
		}
	} else if !v.notes[c.file.Path] {
		return nil
	}
	return v.store.bucket.Delete(ctx, c.file.Path+damageSuffix)
}

// stillClaimed tells damage from the work of a gc running alongside, and lists the runs affected.
func (v *verifier) stillClaimed(ctx context.Context, c *claim, problem *Problem) (claimed bool, err error) {
	for _, owner := range c.owners {
		if found, err := v.store.has(ctx, owner); err != nil {
			return false, err
		} else if !found {
			continue
		}
		claimed = true
		if run, ok := strings.CutPrefix(path.Dir(owner), runsFolder+"/"); ok {
			problem.Runs = append(problem.Runs, run)
		}
	}
	return claimed, nil
}
