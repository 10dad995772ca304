// Package report presents a run from its tables alone.
package report

import (
	"context"

	"github.com/sieveline/sieveline/artifacts"
	"github.com/sieveline/sieveline/artifacts/table"
)

// An output is one artifact of a run, under the first stage and case that have it.
type output struct {
	artifacts.StageRun
	ctx   context.Context
	store *artifacts.Store
	run   *artifacts.Run
}

// outputsByStage groups a run's distinct artifacts by stage name, in the order of the run.
func outputsByStage(ctx context.Context, store *artifacts.Store, run *artifacts.Run) [][]output {
	type use struct {
		name string
		ref  artifacts.Ref
	}
	var groups [][]output
	position, seen := map[string]int{}, map[use]bool{}
	for _, stage := range run.Stages {
		if stage.Artifact == nil || seen[use{stage.Name, stage.Artifact.Ref}] {
			continue
		}
		seen[use{stage.Name, stage.Artifact.Ref}] = true
		if _, known := position[stage.Name]; !known {
			position[stage.Name], groups = len(groups), append(groups, nil)
		}
		groups[position[stage.Name]] = append(groups[position[stage.Name]], output{stage, ctx, store, run})
	}
	return groups
}

// rowsOf reads the columns that T names from one of an output's tables, or nothing if it has no such table.
func rowsOf[T any](o output, name string) ([]T, error) {
	files, ok := o.Artifact.Table(name)
	if !ok {
		return nil, nil
	}
	return table.Rows[T](o.ctx, o.store.OpenTable(o.Artifact.Ref, files))
}

// published returns the values that the pipeline cites for this output's stage and case.
func (o output) published() []artifacts.Published {
	var values []artifacts.Published
	for _, value := range o.run.Published {
		if value.Stage == o.Name && (value.Case == "" || value.Case == o.run.Cases[o.Case].Label) {
			values = append(values, value)
		}
	}
	return values
}
