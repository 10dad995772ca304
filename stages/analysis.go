package stages

import (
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
	return partRows(rows, least)
}

// classes returns the classes of the model behind the input, which must be a predict stage.
func (in *Input) classes(setting string) (*judge.Classes, error) {
	model, err := in.NeedPredictions(setting)
	if err != nil {
		return nil, err
	}
	label, err := in.Need(setting, "label")
	if err != nil {
		return nil, err
	}
	return judge.NewClasses(model.Classes, label.Type), nil
}

// analysed is the descriptor of an analysis of the input: whose answers, but not which rows.
func (in *Input) analysed() Descriptor {
	return Descriptor{Model: in.Descriptor.Model, Corrupted: in.Descriptor.Corrupted}
}
