package artifacts

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

// runUses is the little that gc needs of a record.
type runUses struct {
	status  string
	files   []string // in the run's folder
	tables  map[Ref][]string
	damaged bool
}

// uses sums up what the runs need.
type uses struct {
	kept     map[Ref]bool
	files    map[string]bool
	released map[Ref]bool // by runs that go
}

func (c *collector) planRuns(ctx context.Context) (uses, error) {
	u := uses{kept: map[Ref]bool{}, files: map[string]bool{}, released: map[Ref]bool{}}
	names, err := c.store.Pipelines(ctx)
	for i := 0; err == nil && i < len(names); i++ {
		err = c.planPipeline(ctx, names[i], u)
	}
	return u, err
}

func (c *collector) planPipeline(ctx context.Context, name string, u uses) error {
	lost, err := c.store.lostRuns(ctx, name)
	if err != nil {
		return err
	}
	if len(lost) > 0 {
		problem := lost[0].problem()
		return fmt.Errorf("gc cannot tell what %s needs, because %s", c.store.Path(problem.Path), problem.Cause)
	}
	tags, err := c.store.Tags(ctx, name)
	if err != nil {
		return err
	}
	latest, err := c.store.LatestID(ctx, name)
	if err != nil {
		return err
	}
	ids, err := c.readRecords(ctx, name)
	if err != nil {
		return err
	}
	tagged, newer := setOf(slices.Collect(maps.Values(tags))), 0
	var doomed []string
	for _, id := range ids {
		record := c.records[runFolder(name, id)]
		if record == nil {
			doomed = append(doomed, id)
			continue
		}
		// A complete run after the latest is about to become it.
		current := id == latest || id > latest && record.status == Complete
		keep := current || tagged[id] || c.protected(runHold(id)) || !c.expired(name, id, newer)
		if newer++; !keep {
			doomed = append(doomed, id)
		} else if record.damaged {
			return fmt.Errorf("%s is damaged, so gc cannot tell what that run needs: restore it, or delete it", c.store.Path(path.Join(runFolder(name, id), recordName)))
		}
		u.add(record, keep)
	}
	return c.discardRuns(ctx, name, doomed)
}

func (u uses) add(record *runUses, keep bool) {
	for ref, files := range record.tables {
		if !keep {
			u.released[ref] = true
			continue
		}
		u.kept[ref] = true
		for _, file := range files {
			u.files[file] = true
		}
	}
}

func (c *collector) expired(name, id string, newer int) bool {
	p := c.policy
	started, _ := runStart(id)
	return (p.Pipeline == "" || p.Pipeline == name) && (p.Keep > 0 || p.OlderThan > 0) &&
		newer >= p.Keep && (p.OlderThan == 0 || c.now.Sub(started) > p.OlderThan)
}

// readRecords reads the records not yet seen, and returns all the pipeline's run IDs.
func (c *collector) readRecords(ctx context.Context, name string) ([]string, error) {
	ids, err := c.store.RunIDs(ctx, name)
	if err != nil {
		return nil, err
	}
	unread := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return c.records[runFolder(name, id)] != nil })
	damaged, err := c.store.EachRun(ctx, name, unread, func(run *Run) {
		record := &runUses{status: run.Status, files: run.Files, tables: map[Ref][]string{}}
		for _, m := range run.Artifacts() {
			record.tables[m.Ref] = m.paths()
		}
		c.records[runFolder(name, run.ID)] = record
	})
	for _, id := range damaged {
		c.records[runFolder(name, id)] = &runUses{damaged: true}
	}
	return ids, err
}

// discardRuns discards runs, and folders without a record once they are too old to be in the midst of a save.
func (c *collector) discardRuns(ctx context.Context, name string, ids []string) error {
	listings := make([][]bucket.Object, len(ids))
	err := each(ctx, ids, func(ctx context.Context, i int, id string) (err error) {
		listings[i], err = c.store.bucket.List(ctx, runFolder(name, id))
		return err
	})
	for i, id := range ids {
		folder := runFolder(name, id)
		own := []string{viewsName, reportName}
		if record := c.records[folder]; record != nil {
			own = append(append(own, recordName), record.files...)
			c.garbage.Runs = append(c.garbage.Runs, path.Join(name, id))
		} else if c.protected(runHold(id)) || c.touchedWithin(listings[i], pinTerm) {
			continue
		}
		c.garbage.holds = append(c.garbage.holds, runHold(id))
		for _, file := range listings[i] {
			intended, unfinished := bucket.Unfinished(file.Key)
			switch inner := strings.TrimPrefix(intended, folder+"/"); {
			case inner == recordName && (unfinished || slices.Contains(own, inner)):
				c.discard(recordsFirst, file.Key, file.Size)
			case slices.Contains(own, inner) || c.store.isStageLink(file.Key):
				c.discard(thenTheRest, file.Key, file.Size)
			}
		}
	}
	return err
}

func (s *Store) isStageLink(key string) bool {
	disk, ok := s.bucket.(*bucket.Disk)
	if !ok {
		return false
	}
	target, err := disk.Follow(key)
	return err == nil && strings.HasPrefix(target, objectsFolder+"/") && path.Base(target) == linksName
}
