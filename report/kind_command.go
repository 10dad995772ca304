package report

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
)

// commandSection shows the start of each table that a program wrote.
func commandSection(o *output) section {
	const mostTables, mostRows, mostColumns, mostRunes = 5, 10, 10, 30
	s := section{Title: "Your program's tables"}
	for _, files := range first(o.Artifact.Tables, mostTables) {
		g := grid{Foot: "Table " + files.Name + "."}
		for _, column := range first(files.Columns, mostColumns) {
			g.Head = append(g.Head, column.Name)
		}
		for batch, err := range o.open(files.Name).Scan(o.reading.ctx, 0, min(files.Rows(), mostRows), g.Head...) {
			if o.failed(err) {
				return s
			}
			for row := range int(batch.NumRows()) {
				cells := make([]cell, len(g.Head))
				for i, column := range batch.Columns() {
					if id := column.DataType().ID(); column.IsValid(row) {
						cells[i] = cell{Text: fmt.Sprintf("%.*s", mostRunes, column.ValueStr(row)), Number: arrow.IsInteger(id) || arrow.IsFloating(id)}
					}
				}
				g.add(cells...)
			}
		}
		g.omit(int(files.Rows())-len(g.Rows), "rows")
		g.omit(len(files.Columns)-len(g.Head), "columns")
		s.Grids = append(s.Grids, g)
	}
	return s
}

func commandHeadline(o *output) (fields []field) {
	for _, files := range o.Artifact.Tables {
		fields = append(fields, field{Name: "rows of " + files.Name, Value: number(count(files.Rows()))})
	}
	return fields
}
