// Package factors builds the tables of the factorize stage.
package factors

import (
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/sieveline/sieveline/artifacts/table"
	"github.com/sieveline/sieveline/report/stats"
	"github.com/sieveline/sieveline/stages/arith"
	"github.com/sieveline/sieveline/stages/judge"
)

// Schema is the layout of the factors table. Ω is null at 0.
var Schema = table.SchemaOf[struct {
	N        uint64   `parquet:"n"`
	Factors  []uint64 `parquet:"factors"`
	BigOmega *uint8   `parquet:"big_omega"`
}]()

// A Tally counts integers other than 0 by Ω.
type Tally struct {
	Selected, Passed [64]uint64
}

// A Sorter gathers integers until there are enough to sieve. It factorises the selected ones,
// and only counts the factors of those passed over.
type Sorter struct {
	Tally Tally
	// Sieves says that the integers are consecutive and small enough to sieve in full, so that
	// those passed over need no list.
	Sieves bool

	selected, passed []uint64
	stretches        []stretch
	bigOmega         []uint8
	batch            arith.Batch
}

// A stretch is consecutive integers, and the rows of those that are passed over.
type stretch struct {
	arith.Range
	passed judge.Bits
}

// Take adds two sets of rows of a column.
func (s *Sorter) Take(integers []uint64, selected, passed judge.Bits) {
	s.selected = gather(s.selected, integers, selected)
	if s.Sieves && passed != nil {
		s.stretches = append(s.stretches, stretch{arith.Range{First: integers[0], Last: integers[len(integers)-1]}, passed})
	} else {
		s.passed = gather(s.passed, integers, passed)
	}
}

func gather(list, integers []uint64, rows judge.Bits) []uint64 {
	list = slices.Grow(list, int(rows.Count()))
	for row := range rows.All() {
		list = append(list, integers[row])
	}
	return list
}

// Flush tallies what has been taken and returns its rows of the factors table, which are valid
// until the next call of Take.
func (s *Sorter) Flush() []arrow.Array {
	s.tallyPassed()
	integers := s.selected
	s.selected, s.passed, s.stretches = s.selected[:0], s.passed[:0], s.stretches[:0]

	s.batch.SetList(integers)
	lists := s.batch.Factors()
	s.bigOmega = s.bigOmega[:0]
	for i, n := range integers {
		count := len(lists.Of(i))
		s.bigOmega = append(s.bigOmega, uint8(count))
		s.Tally.Selected[count] += min(n, 1)
	}
	offsets := memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(lists.Offsets))
	factors := array.NewData(Schema.Field(1).Type, len(integers), []*memory.Buffer{nil, offsets},
		[]arrow.ArrayData{table.Array(lists.Primes).Data()}, 0, 0)
	return []arrow.Array{table.Array(integers), array.MakeFromData(factors), nullAtZero(s.bigOmega, integers)}
}

func (s *Sorter) tallyPassed() {
	if len(s.stretches) == 0 {
		s.batch.SetList(s.passed)
		for i, counts := range s.batch.Counts() {
			s.Tally.Passed[counts.BigOmega()] += min(s.passed[i], 1)
		}
		return
	}
	first := s.stretches[0].First
	s.batch.SetRange(arith.Range{First: first, Last: s.stretches[len(s.stretches)-1].Last})
	for _, stretch := range s.stretches {
		counts := s.batch.Counts()[stretch.First-first:]
		for row := range stretch.passed.All() {
			s.Tally.Passed[counts[row].BigOmega()]++
		}
	}
	if first == 0 && s.stretches[0].passed.Has(0) {
		s.Tally.Passed[0]--
	}
}

func nullAtZero(values []uint8, integers []uint64) arrow.Array {
	if !slices.Contains(integers, 0) {
		return table.Array(values)
	}
	valid := make([]bool, len(values))
	for i, n := range integers {
		valid[i] = n != 0
	}
	builder := array.NewUint8Builder(memory.DefaultAllocator)
	builder.AppendValues(values, valid)
	return builder.NewArray()
}

// A Rate is a row of the by_big_omega table.
type Rate struct {
	BigOmega uint8   `parquet:"big_omega"`
	Total    int64   `parquet:"total"`
	Selected int64   `parquet:"selected"`
	Rate     float64 `parquet:"rate"`
	Low      float64 `parquet:"low"`
	High     float64 `parquet:"high"`
}

// Rates adds up tallies, and lists each Ω that occurs.
func Rates(tallies []Tally) (rates []Rate) {
	for bigOmega := range len(Tally{}.Selected) {
		var selected, total uint64
		for i := range tallies {
			selected += tallies[i].Selected[bigOmega]
			total += tallies[i].Selected[bigOmega] + tallies[i].Passed[bigOmega]
		}
		if total > 0 {
			rate := stats.Rate(selected, total)
			rates = append(rates, Rate{uint8(bigOmega), int64(total), int64(selected), rate.Value, rate.Low, rate.High})
		}
	}
	return rates
}
