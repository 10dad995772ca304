package artifacts

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
)

// recordedManifest is a manifest as the newest run to use it has it, and the key of that run's record.
type recordedManifest struct {
	*Manifest
	record string
}

func (v *verifier) eachPipeline(visit func(ctx context.Context, name string) error) func(context.Context) error {
	return func(ctx context.Context) error {
		names, err := v.store.Pipelines(ctx)
		for i := 0; err == nil && i < len(names); i++ {
			err = visit(ctx, names[i])
		}
		return err
	}
}

func (v *verifier) readRecords(ctx context.Context, name string) error {
	ids, err := v.store.RunIDs(ctx, name)
	if err != nil {
		return err
	}
	damaged, err := v.store.EachRun(ctx, name, ids, func(run *Run) {
		key := path.Join(runFolder(name, run.ID), recordName)
		for _, m := range run.Artifacts() {
			if v.claim(m, key); v.recorded[m.Ref].Manifest == nil {
				v.recorded[m.Ref] = recordedManifest{m, key}
			}
		}
	})
	for _, id := range damaged {
		cause := errBrokenSeal.Error() + ": copy the run from another store, or delete this file"
		v.Problems = append(v.Problems, Problem{Path: path.Join(runFolder(name, id), recordName), Cause: cause})
	}
	return err
}

func (v *verifier) checkNamedRuns(ctx context.Context, name string) error {
	lost, err := v.store.lostRuns(ctx, name)
	for _, run := range lost {
		problem := run.problem()
		if v.repair && run.tag == latestFolder {
			problem.Cause, problem.Repaired = "the record of its run "+run.id+" is missing", true
			err = v.store.dropLatest(ctx, name, run.id)
		}
		v.Problems = append(v.Problems, problem)
	}
	return err
}

// refreshRuns goes from the newest to the oldest, so a latest that was lost is set only once.
func (v *verifier) refreshRuns(ctx context.Context, name string) error {
	ids, err := v.store.RunIDs(ctx, name)
	if err != nil {
		return err
	}
	var failure error
	_, err = v.store.EachRun(ctx, name, ids, func(run *Run) {
		if err := v.store.Refresh(ctx, run); failure == nil && !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	})
	return errors.Join(err, failure)
}

func (v *verifier) readManifests(ctx context.Context) error {
	generations, err := v.store.generations(ctx)
	if err != nil {
		return err
	}
	var refs []Ref
	for _, g := range generations {
		if v.recorded[g.ref].Manifest == nil {
			refs = append(refs, g.ref)
		}
		for _, file := range g.files {
			if noted, ok := strings.CutSuffix(file.Key, damageSuffix); ok {
				v.notes[noted] = true
			}
		}
	}
	for ref := range v.recorded {
		refs = append(refs, ref)
	}
	manifests := make([]*Manifest, len(refs))
	err = each(ctx, refs, func(ctx context.Context, i int, ref Ref) (err error) {
		manifests[i], err = v.store.manifest(ctx, ref)
		return err
	})
	for i := 0; err == nil && i < len(refs); i++ {
		err = v.checkManifest(ctx, refs[i], manifests[i])
	}
	return err
}

// checkManifest takes nil for a manifest that is not there. gc deletes records before manifests,
// so one that is missing while a record still names it has been lost.
func (v *verifier) checkManifest(ctx context.Context, ref Ref, m *Manifest) error {
	recorded, cause := v.recorded[ref], errMissing
	switch {
	case m != nil && m.unreadable == nil:
		v.claim(m, m.manifestKey())
		return nil
	case m != nil:
		cause = m.unreadable
	case recorded.Manifest == nil:
		return nil
	default:
		if needed, err := v.store.has(ctx, recorded.record); !needed {
			return err
		}
	}
	problem := Problem{Path: ref.manifestKey(), Cause: cause.Error(), Repaired: v.repair && recorded.Manifest != nil}
	if v.Problems = append(v.Problems, problem); !problem.Repaired {
		return nil
	}
	data, err := seal(recorded.Manifest)
	if err != nil {
		return err
	}
	return v.store.bucket.Put(ctx, ref.manifestKey(), data)
}
