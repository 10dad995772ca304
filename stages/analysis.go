package stages

import (
	"math/bits"

	"github.com/sieveline/sieveline/artifacts/table"
	"github.com/sieveline/sieveline/stages/judge"
)

// tableOf declares a table of structs.
func tableOf[T any](name string) Table {
	return Table{Name: name, Schema: table.SchemaOf[T](), Rows: UnknownRows}
}

// bulkRows sizes the parts of a table, from least to about most rows: large enough that their files
// cost little, and otherwise small enough to share out among threads.
func bulkRows(rows Rows, least, most int64) int64 {
	for least < most && rows.Parts(least) > 16 {
		least *= 2
	}
	// A few parts share out evenly only if they are equal, and as many as a power of two.
	if parts := rows.Parts(least); 1 < parts && parts <= 16 {
		unit, even := min(least, table.BatchRows), int64(1)<<bits.Len(uint(parts-1))
		return int64(rows.Parts(even*unit)) * unit
	}
	return partRows(rows, least)
}

// classes returns the classes of the model behind the input, which must be a predict stage.
func (in *Input) classes(setting string) (*judge.Classes, error) {
	model, err := in.NeedPredictions(setting)
	if err != nil {
		return nil, err
	}
	answers, _ := in.Main().Column("predicted")
	classes := judge.NewClasses(model.Classes, answers.Type)
	classes.Unlabelled = in.Descriptor.Unlabelled
	return classes, nil
}

// needLabels refuses predictions that cannot be told right or wrong. Otherwise is what to do if there are no labels to be had.
func (in *Input) needLabels(setting, otherwise string) error {
	if !in.Descriptor.Unlabelled {
		return nil
	}
	column := in.Descriptor.Model.Target.Column
	return Blame(setting, "stage %q cannot be checked against the truth, because the table that it predicts has no column %q", in.Stage, column).
		Advise("add %s to that table (under columns, or in the imported file), or %s", column, otherwise)
}

// analysed is the descriptor of an analysis of the input: whose answers, but not which rows.
func (in *Input) analysed() Descriptor {
	return Descriptor{Model: in.Descriptor.Model, Corrupted: in.Descriptor.Corrupted, Unlabelled: in.Descriptor.Unlabelled}
}
