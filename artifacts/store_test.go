package artifacts

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/sieveline/sieveline/artifacts/table"
)

func TestSmoke(t *testing.T) {
	type row struct {
		N uint64 `parquet:"n"`
	}
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := filepath.Join(t.TempDir(), "a", "out")
	s, err := Open(ctx, dir)
	must(err)
	pin, err := s.Pin(ctx)
	must(err)
	defer pin.Release()
	ref := Ref{"sieve", "abc", 0}
	must(pin.Hold(ctx, ref))
	a := s.Attempt(ref)
	w, err := a.Create(ctx, "labels", "part-00000", table.SchemaOf[row](), nil)
	must(err)
	must(w.Write(table.Record([]row{{1}, {2}})))
	f, err := w.Close()
	must(err)
	_, err = a.Record(ctx, Receipt{Name: "p", Files: map[string]File{"labels": f}})
	must(err)
	rs, err := s.Receipts(ctx, ref)
	must(err)
	if len(rs) != 1 {
		t.Fatal(rs)
	}
	_, err = s.Commit(ctx, Manifest{Ref: ref, Tables: []TableFiles{{"labels", table.Columns(table.SchemaOf[row]()), []File{f}}}})
	must(err)
	m, err := s.Lookup(ctx, "sieve", "abc")
	must(err)
	must(s.Intact(ctx, m))
	rows, err := table.Rows[row](ctx, s.OpenTable(m.Ref, m.Tables[0]))
	must(err)
	run := &Run{ID: NewRunID(time.Now()), Name: "p", Status: Complete, Cases: []Case{{Params: map[string]json.RawMessage{"a": []byte("1")}}}, Stages: []StageRun{{Name: "l", Artifact: m}}}
	must(s.SaveRun(ctx, run, nil))
	got, err := s.Latest(ctx, "p")
	must(err)
	if !reflect.DeepEqual(got, run) {
		must(errors.New(fmt.Sprint(got, rows)))
	}
	_, err = os.Stat(dir + "/latest/p/l/labels/part-00000.parquet")
	must(err)
}
