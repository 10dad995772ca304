package stages

import "encoding/json"

// A Model describes what a trained network answers.
//
// In its predictions, label and predicted have the type of the target: boolean, an integer
// or text. A label is null where the target is undefined, and a prediction is null where
// a decoded sequence is no integer.
type Model struct {
	Target Target `json:"target"`
	// Classes spells each class as metrics do ("false", "-1"), in ascending order. Of two,
	// the second is the positive one. It is empty for a model that writes sequences.
	Classes []string `json:"classes,omitempty"`
	// Weights holds each class's weight in the loss, or nothing if all are 1.
	Weights []float64 `json:"weights,omitempty"`
	// Network holds the network's kind and settings.
	Network json.RawMessage `json:"network"`
}

// WritesSequences reports whether the model spells out its answer instead of choosing a class.
func (m Model) WritesSequences() bool {
	return len(m.Classes) == 0
}

// A Target is what a model learns: a column, or something derived from n.
type Target struct {
	Column string  `json:"column,omitempty" short:"scalar" doc:"A column of the input, or n itself."`
	Mod    uint64  `json:"mod,omitempty" min:"2" doc:"n modulo this number."`
	AtMost *uint64 `json:"at_most,omitempty" doc:"Whether n is at most this number."`
}
