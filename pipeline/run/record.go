package run

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/sieveline/sieveline/artifacts"
	"github.com/sieveline/sieveline/pipeline/spec"
)

func (r *Runner) record(started time.Time, interrupted bool) *artifacts.Run {
	record := &artifacts.Run{
		ID: artifacts.NewRunID(started), Name: r.plan.Name, Status: artifacts.Complete,
		StartedAt: started.UTC(), Seconds: time.Since(started).Seconds(),
		Build: r.options.Build, Source: r.plan.Source, Published: r.plan.Published,
	}
	for i, c := range r.plan.Cases {
		record.Cases = append(record.Cases, artifacts.Case{Label: c.Label, Title: r.plan.CaseTitle(i), Params: c.Params})
	}
	if len(r.options.Until) > 0 {
		record.Status = artifacts.Partial
	}
	settings := map[*spec.Stage]json.RawMessage{}
	for _, step := range r.plan.Steps {
		node, outcome := step.Node, r.outcomes[step.Node.Index]
		if settings[step.Stage] == nil {
			settings[step.Stage], _ = json.Marshal(step.Stage.New())
		}
		stage := artifacts.StageRun{
			Name: step.Name, Kind: node.Kind.Name, Key: outcome.Key, Status: outcome.Status, Seconds: outcome.Seconds,
			Case: step.Case, Needs: step.Needs, Reason: outcome.Reason, Settings: settings[step.Stage], Artifact: outcome.Manifest,
		}
		// Work that several steps share is counted for the first of them.
		if !step.IsFirst() && (stage.Status == artifacts.Ran || stage.Status == Pending) {
			stage.Status, stage.Seconds, stage.Reason = artifacts.Cached, 0, ""
		}
		if outcome.Err != nil {
			stage.Error, record.Status = outcome.Err.Error(), artifacts.Failed
		}
		record.Stages = append(record.Stages, stage)
	}
	if interrupted {
		record.Status = artifacts.Interrupted
	}
	return record
}

// Save stores the record with its extra files, unless an earlier record tells the same story.
// In that case the record takes that one's ID, and Save returns false.
func Save(ctx context.Context, store *artifacts.Store, record *artifacts.Run, files func() (map[string][]byte, error)) (bool, error) {
	find := map[string]func(context.Context, string) (*artifacts.Run, error){artifacts.Complete: store.Latest, artifacts.Partial: store.Newest}
	if find := find[record.Status]; find != nil {
		// An earlier record that cannot be read is no reason to lose this one.
		if earlier, _ := find(ctx, record.Name); earlier != nil && sameResult(earlier, record) {
			record.ID = earlier.ID
			return false, nil
		}
	}
	extra, err := files()
	return true, errors.Join(err, store.SaveRun(ctx, record, extra))
}

func sameResult(a, b *artifacts.Run) bool {
	sameCase := func(a, b artifacts.Case) bool {
		return a.Label == b.Label && maps.EqualFunc(a.Params, b.Params, sameJSON)
	}
	return a.Status == b.Status && slices.EqualFunc(a.Cases, b.Cases, sameCase) &&
		slices.Equal(a.Published, b.Published) && maps.Equal(artifactsOf(a), artifactsOf(b))
}

type stepID struct {
	name string
	c    int
}

func artifactsOf(record *artifacts.Run) map[stepID]artifacts.Ref {
	refs := map[stepID]artifacts.Ref{}
	for _, stage := range record.Stages {
		var ref artifacts.Ref
		if stage.Artifact != nil {
			ref = stage.Artifact.Ref
		}
		refs[stepID{stage.Name, stage.Case}] = ref
	}
	return refs
}
