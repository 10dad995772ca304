package stages

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sieveline/sieveline/encoding"
	"github.com/sieveline/sieveline/stages/arith"
)

// UnknownRows stands for a count that only running the stage reveals.
const UnknownRows = -1

// A Layout is all that is known of a stage's output without reading it.
type Layout struct {
	// Tables lists the stage's tables. Other stages read the first unless they say otherwise.
	Tables     []Table
	Descriptor Descriptor
	// Deferred is set by a stage that cannot tell its layout before its inputs exist, or
	// before it has run: see [Work.Reveal]. The stages after it are checked when their turn comes.
	Deferred bool
	// Bytes estimates the room that the tables take, for a stage that has yet to run.
	Bytes Size

	// integer is the size of one input integer that was drawn at random.
	integer Size
}

// A Table is one output of a stage.
type Table struct {
	Name   string
	Schema *arrow.Schema
	Rows   int64
	// Scratch marks a table that carries data from the parts to Combine and is not kept.
	Scratch bool
}

// Columns returns the names of the table's columns.
func (t Table) Columns() []string {
	names := make([]string, t.Schema.NumFields())
	for i := range names {
		names[i] = t.Schema.Field(i).Name
	}
	return names
}

// Column finds a column by its name.
func (t Table) Column(name string) (arrow.Field, bool) {
	if found := t.Schema.FieldIndices(name); len(found) > 0 {
		return t.Schema.Field(found[0]), true
	}
	return arrow.Field{}, false
}

// Table finds a table by its name.
func (l Layout) Table(name string) (Table, bool) {
	if i := slices.IndexFunc(l.Tables, func(t Table) bool { return t.Name == name }); i >= 0 {
		return l.Tables[i], true
	}
	return Table{}, false
}

// A Descriptor says what a table's columns mean. It travels in the manifest and in every
// Parquet footer, so it holds nothing that differs between two runs of the same work.
type Descriptor struct {
	// Span bounds n and the other input integers.
	Span *arith.Range `json:"span,omitempty"`
	// Consecutive says that row i holds n = Span.First + i.
	Consecutive bool `json:"consecutive,omitempty"`
	// Inputs names the columns that a model is shown, where that is more than n.
	Inputs []string `json:"inputs,omitempty"`
	// Only names the property that all rows were chosen to have, such as "squarefree".
	Only string `json:"only,omitempty"`
	// Encoding describes the feature columns, or those that a model reads.
	Encoding *encoding.Scheme `json:"encoding,omitempty"`
	// Model is set on a model and on its predictions.
	Model *Model `json:"model,omitempty"`
	// Corrupted names the features that were replaced by random values when predicting.
	Corrupted []string `json:"corrupted,omitempty"`
	// Unlabelled marks predictions of a table without the target's column. They have no column label.
	Unlabelled bool `json:"unlabelled,omitempty"`
}

// InputColumns names the integers of a row, n first.
func (d Descriptor) InputColumns() []string {
	if len(d.Inputs) == 0 {
		return []string{"n"}
	}
	return d.Inputs
}
