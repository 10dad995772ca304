package inspect

import (
	"context"
	"strings"

	"github.com/sieveline/sieveline/artifacts"
	"github.com/sieveline/sieveline/artifacts/table"
)

// measuresOf reads the tables of an artifact that hold measures, which are those whose rows are
// named by text: metrics, baselines and distances. A measure's name joins its row's texts and its column.
func measuresOf(ctx context.Context, store *artifacts.Store, m *artifacts.Manifest) (map[string]*float64, error) {
	measures := map[string]*float64{}
	if m == nil {
		return measures, nil
	}
	for _, name := range []string{"metrics", "baselines", "distances"} {
		t, ok := m.Table(name)
		if !ok {
			continue
		}
		for batch, err := range store.OpenTable(m.Ref, t).Scan(ctx, 0, t.Rows()) {
			if err != nil {
				return nil, err
			}
			for i := range int(batch.NumRows()) {
				addMeasures(measures, t.Columns, rowOf(batch, i))
			}
		}
	}
	return measures, nil
}

func addMeasures(measures map[string]*float64, columns []table.Column, row Row) {
	var words []string
	for _, column := range columns {
		if text, ok := row[column.Name].(string); ok {
			words = append(words, text)
		}
	}
	// Beside a value, the other numbers of a row are its interval.
	_, single := row["value"]
	for name, cell := range row {
		switch value, ok := cell.(float64); {
		case ok && name == "value":
			measures[strings.Join(words, " ")] = &value
		case ok && !single:
			measures[strings.Join(words, " ")+" "+name] = &value
		}
	}
}
