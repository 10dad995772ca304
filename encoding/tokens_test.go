package encoding

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sieveline/sieveline/internal/property"
)

func TestSpellingRoundTrips(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		v := Vocabulary{Base: rapid.IntRange(2, 1000).Draw(t, "base")}
		magnitude := rapid.Uint64().Draw(t, "magnitude")
		negative := magnitude > 0 && rapid.Bool().Draw(t, "negative")
		tokens := make([]int32, v.Length(magnitude)+rapid.IntRange(0, 2).Draw(t, "room"))
		if v.Spell(tokens[:v.Length(magnitude)-1], negative, magnitude) || !v.Spell(tokens, negative, magnitude) {
			t.Fatal("Length is not exact")
		}
		if sign, value, ok := v.Read(tokens); !ok || sign != negative || value != magnitude {
			t.Fatalf("%v reads as %v %d %v", tokens, sign, value, ok)
		}
	})
}

func TestReadRefusesWhatIsNoInteger(t *testing.T) {
	const plus, minus, end = 1000, 1001, 1002
	for _, tokens := range [][]int32{
		{1, 1, end}, {plus, end, end}, {plus, 1, 1}, {plus, plus, end}, {minus, 0, end}, {plus, 0, 1, end},
		{plus, 18, 446, 744, 73, 709, 551, 616, end},
	} {
		if _, value, ok := (Vocabulary{Base: 1000}).Read(tokens); ok {
			t.Errorf("%v reads as %d", tokens, value)
		}
	}
}

func TestSentences(t *testing.T) {
	for _, c := range []struct {
		scheme         Scheme
		inputs         int
		features, want []int32
	}{
		{Scheme{Kind: "residues", Moduli: []int{3, 1009}}, 1, []int32{2, 1005}, []int32{1003, 1000, 2, 1000, 3, 1000, 1, 5, 1000, 1, 9}},
		{Scheme{Kind: "digits", Base: 10, Digits: 2}, 2, []int32{1, 2, 3, 0}, []int32{13, 10, 2, 1, 10, 0, 3}},
	} {
		sentence, _ := c.scheme.Sentence(c.inputs)
		got := make([]int32, sentence.Tokens())
		if sentence.Write(got, c.features); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", c.scheme.Kind, got, c.want)
		}
	}
}
