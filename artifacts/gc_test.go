package artifacts

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sieveline/sieveline/artifacts/bucket"
	"github.com/sieveline/sieveline/artifacts/table"
)

func (c client) collect(policy Policy) *Garbage { return get(c.Collect(c.ctx, policy))(c.t) }

func testCollect(c client) {
	shared, doomed := c.build(refOf("shared"), 1), c.build(refOf("doomed"), 2)
	tagged := c.save("p", Complete, 0, c.build(refOf("tagged"), 3))
	old := c.save("p", Complete, 1, shared, doomed)
	c.save("p", Complete, 2, c.build(refOf("latest"), 4))
	c.save("p", Failed, 3)
	c.save("other", Complete, 0, shared)
	c.save("other", Complete, 1)
	must(c.t, c.Tag(c.ctx, "p", "paper", tagged.ID, false))
	loser := get(writeNumbers(c.ctx, c.Attempt(shared.Ref), "labels", "part-00000", 1))(c.t)
	foreign := []string{"objects/notes.txt", "pins/mine/notes.txt", doomed.folder() + "/mine.parquet", path.Dir(doomed.paths()[0]) + "/notes.txt", runFolder("p", old.ID) + "/plot.png"}
	for _, key := range foreign {
		must(c.t, c.bucket.Put(c.ctx, key, []byte("mine")))
	}

	equal(c.t, "with no limit", len(c.collect(Policy{DryRun: true}).Runs), 0)
	equal(c.t, "inside one limit", len(c.collect(Policy{Keep: 1, OlderThan: 200 * 8760 * time.Hour, DryRun: true}).Runs), 0)
	equal(c.t, "in every pipeline", len(c.collect(Policy{OlderThan: time.Hour, DryRun: true}).Runs), 3)
	before := c.keys(objectsFolder, runsFolder)
	preview := c.collect(Policy{Pipeline: "p", Keep: 1, Grace: time.Hour, DryRun: true})
	equal(c.t, "files after a preview", len(c.keys(objectsFolder, runsFolder)), len(before))

	garbage := c.collect(Policy{Pipeline: "p", Keep: 1, Grace: time.Hour})
	equal(c.t, "removed", fmt.Sprint(garbage.Runs, garbage.Artifacts), fmt.Sprintf("[p/%s] [sieve-doomed/1]", old.ID))
	equal(c.t, "files", fmt.Sprint(garbage.Files, len(before)-len(c.keys(objectsFolder, runsFolder))), fmt.Sprint(preview.Files, preview.Files))
	equal(c.t, "the loser's file kept", c.has(loser.Path), false)
	equal(c.t, "left of the run", len(c.keys(runFolder("p", old.ID))), 1)
	equal(c.t, "left of the artifact", len(c.keys(doomed.folder())), 2)
	for _, key := range foreign {
		equal(c.t, key+" kept", c.has(key), true)
	}
	equal(c.t, "a second time", c.collect(Policy{Pipeline: "p", Keep: 1}).Files, 0)
	c.isSound()
}

func testCollectUnfinished(c client) {
	pin := get(c.another().Pin(c.ctx))(c.t)
	must(c.t, pin.Hold(c.ctx, refOf("running")))
	c.part(c.Attempt(refOf("running")), "labels", "part-00000", 1)
	c.part(c.Attempt(refOf("abandoned")), "labels", "part-00000", 1)
	equal(c.t, "within the grace", len(c.collect(Policy{Grace: time.Hour}).Resumable), 1)
	removed := c.collect(Policy{}).Unfinished
	equal(c.t, "with no grace", fmt.Sprint(len(removed), " ", removed[0].Name), "1 sieve-abandoned/1")
	pin.Release()
	c.collect(Policy{})
	equal(c.t, "left", fmt.Sprint(c.keys(objectsFolder, pinsFolder, marksFolder)), "[]")
}

// interleaved stops gc just before it writes its mark, and just before its first deletion.
type interleaved struct {
	bucket.Bucket
	beforeMark, beforeDelete func()
}

func (b interleaved) Signal(ctx context.Context, key string, data []byte) error {
	if strings.HasPrefix(key, marksFolder) && b.beforeMark != nil {
		b.beforeMark()
	}
	return b.Bucket.Signal(ctx, key, data)
}

func (b interleaved) Delete(ctx context.Context, key string) error {
	if b.beforeDelete != nil {
		b.beforeDelete()
	}
	return b.Bucket.Delete(ctx, key)
}

func testHoldBeforeMark(c client) {
	m := c.build(refOf("a"), 1)
	pin := get(c.Pin(c.ctx))(c.t)
	defer pin.Release()
	connect(c.t, interleaved{Bucket: c.bucket, beforeMark: func() { must(c.t, pin.Hold(c.ctx, m.Ref)) }}).collect(Policy{})
	equal(c.t, "rows", get(c.read(m))(c.t), "[{1}]")
}

// In testRunBeforeMark a whole run and a tag come and go unseen by any reading of the pins.
func testRunBeforeMark(c client) {
	reused, tagged := c.build(refOf("reused"), 1), c.build(refOf("tagged"), 2)
	old := c.save("p", Complete, 0, tagged)
	c.save("p", Complete, 1)
	garbage := connect(c.t, interleaved{Bucket: c.bucket, beforeMark: func() {
		c.save("other", Complete, 2, reused)
		must(c.t, c.Tag(c.ctx, "p", "paper", old.ID, false))
	}}).collect(Policy{Keep: 1})
	equal(c.t, "files removed", garbage.Files, 0)
	c.isSound()
}

// In testHoldAfterMark a run wants an artifact after gc's last look at the pins. Were it let
// through, it would find the manifest, and lose the files a moment later.
func testHoldAfterMark(c client) {
	m := c.build(refOf("a"), 1)
	pin := get(c.Pin(c.ctx))(c.t)
	defer pin.Release()
	var run errgroup.Group
	var found *Manifest
	looked := make(chan struct{})
	connect(c.t, interleaved{Bucket: c.bucket, beforeDelete: sync.OnceFunc(func() {
		run.Go(func() (err error) {
			defer close(looked)
			if err = pin.Hold(c.ctx, m.Ref); err == nil {
				found, err = c.Lookup(c.ctx, m.Kind, m.Key)
			}
			return err
		})
		select {
		case <-looked:
		case <-time.After(100 * time.Millisecond):
		}
	})}).collect(Policy{})
	must(c.t, run.Wait())
	equal(c.t, "what the run found", found, nil)
}

func (c client) age(folder string, by time.Duration) {
	for _, key := range c.keys(folder) {
		must(c.t, os.Chtimes(c.Path(key), time.Time{}, time.Now().Add(-by)))
	}
}

func TestTheDeadBlockNobody(t *testing.T) {
	c := connect(t, onDisk(t))
	m := c.build(refOf("a"), 1)
	const dead = "00000000deadbeef"
	for key, data := range map[string]string{pinKey(dead, aliveName): "", pinKey(dead, m.object()): "", marksFolder + "/" + dead: m.object()} {
		must(t, c.bucket.Put(c.ctx, key, []byte(data)))
	}
	halfSaved := path.Join(runFolder("p", NewRunID(epoch)), viewsName)
	must(t, c.bucket.Put(c.ctx, halfSaved, nil))
	get(c.Attempt(refOf("b")).Create(c.ctx, "labels", "part-00000", table.SchemaOf[number](), nil))(t)
	c.collect(Policy{})
	equal(t, "while they may be alive", c.has(halfSaved) && c.has(m.paths()[0]), true)

	for _, folder := range []string{pinsFolder, marksFolder, runsFolder} {
		c.age(folder, time.Hour)
	}
	must(t, c.pinned(c.ctx, []string{m.object()}, func() error { return nil }))
	c.collect(Policy{})
	equal(t, "left", fmt.Sprint(c.keys(objectsFolder, pinsFolder, marksFolder, runsFolder)), "[]")
}

func TestARunThatSleptThroughGCRecordsNoLostFiles(t *testing.T) {
	c := connect(t, onDisk(t))
	pin := get(c.Pin(c.ctx))(t)
	defer pin.Release()
	must(t, pin.Hold(c.ctx, refOf("a")))
	m := c.build(refOf("a"), 1)
	c.age(pinsFolder, time.Hour)
	pin.lease.broken = true
	equal(t, "collected", slices.Contains(c.another().collect(Policy{}).Artifacts, m.String()), true)
	failsWith(t, c.SaveRun(c.ctx, runOf("p", Complete, 0, m), nil), "out of touch")
}
