package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sieveline/sieveline/artifacts"
)

// A summarizer presents one kind of stage in the terminal.
type summarizer struct {
	// detail writes a stage that has one result. Tabs separate the cells of a table.
	detail func(w io.Writer, o output) error
	// headline gives the few figures by which the cases of a matrix are compared.
	headline func(o output) ([]figure, error)
}

// A figure is a named value, ready to print.
type figure struct {
	name, value string
}

var summarizers = map[string]summarizer{
	"metrics":      {metricsDetail, metricsHeadline},
	"factorize":    {factorizeDetail, factorizeHeadline},
	"distribution": {distributionDetail, distributionHeadline},
	"agreement":    {agreementDetail, agreementHeadline},
	"explain":      {explainDetail, explainHeadline},
}

// mostCases is how many cases the terminal shows for one stage.
const mostCases = 60

// Summary writes what a run found, as plain text.
func Summary(ctx context.Context, w io.Writer, store *artifacts.Store, run *artifacts.Run) error {
	for _, outputs := range outputsByStage(ctx, store, run) {
		s, ok := summarizers[outputs[0].Kind]
		if !ok {
			continue
		}
		var text strings.Builder
		cells := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		var err error
		if len(outputs) == 1 {
			err = s.detail(cells, outputs[0])
		} else {
			err = compareCases(cells, outputs, s.headline)
		}
		if err != nil {
			return fmt.Errorf("summarising %s: %w", outputs[0].Name, err)
		}
		cells.Flush()
		fmt.Fprintf(w, "\n%s\n", outputs[0].Name)
		for line := range strings.Lines(text.String()) {
			fmt.Fprintln(w, strings.TrimRight("  "+line, " \n"))
		}
	}
	fmt.Fprintln(w)
	return nil
}

func compareCases(w io.Writer, outputs []output, headline func(output) ([]figure, error)) error {
	shown := outputs[:min(len(outputs), mostCases)]
	var names []string
	values := make([]map[string]string, len(shown))
	for i, o := range shown {
		figures, err := headline(o)
		if err != nil {
			return err
		}
		values[i] = map[string]string{}
		for _, f := range figures {
			if values[i][f.name] = f.value; !slices.Contains(names, f.name) {
				names = append(names, f.name)
			}
		}
	}
	fmt.Fprintf(w, "case\t%s\n", strings.Join(names, "\t"))
	for i, o := range shown {
		fmt.Fprint(w, strings.Join(strings.Fields(o.run.Cases[o.Case].Title), " "))
		for _, name := range names {
			fmt.Fprintf(w, "\t%s", values[i][name])
		}
		fmt.Fprintln(w)
	}
	if len(outputs) > len(shown) {
		fmt.Fprintf(w, "and %d more cases\n", len(outputs)-len(shown))
	}
	return nil
}

// fixed prints a value with the given number of decimals, or a dash if it is undefined.
func fixed(value *float64, decimals int) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.*f", decimals, *value)
}
