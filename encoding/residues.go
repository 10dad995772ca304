package encoding

import "fmt"

// residues gives n modulo each of a list of moduli.
type residues struct{}

// MaxModuli is the most moduli of one encoding.
const MaxModuli = 2000

func (residues) fit(s Scheme, _, _ uint64) (Scheme, error) {
	if len(s.Moduli) == 0 || len(s.Moduli) > MaxModuli {
		return s, &Misfit{"moduli", fmt.Sprintf("there are %d moduli", len(s.Moduli)),
			fmt.Sprintf("give between 1 and %d", MaxModuli)}
	}
	seen := map[int]bool{}
	for _, modulus := range s.Moduli {
		if seen[modulus] {
			return s, &Misfit{"moduli", fmt.Sprintf("%d is listed twice", modulus), "list each modulus once"}
		}
		seen[modulus] = true
	}
	return s, nil
}

func (residues) features(s Scheme) []Feature {
	features := make([]Feature, len(s.Moduli))
	for i, modulus := range s.Moduli {
		features[i] = Feature{fmt.Sprintf("mod_%d", modulus), modulus}
	}
	return features
}

func (residues) encode(s Scheme, integers []uint64, columns [][]int32) {
	repeats := consecutive(integers)
	for i, modulus := range s.Moduli {
		column, period := columns[i][:len(integers)], len(integers)
		if repeats {
			period = min(period, modulus)
		}
		reduce(column[:period], integers, newDivisor(modulus))
		for filled := period; filled < len(column); filled *= 2 {
			copy(column[filled:], column[:filled])
		}
	}
}

func reduce(column []int32, integers []uint64, modulus divisor) {
	for i, n := range integers[:len(column)] {
		_, remainder := modulus.divide(n)
		column[i] = int32(remainder)
	}
}

func consecutive(integers []uint64) bool {
	for i := 1; i < len(integers); i++ {
		if integers[i] == 0 || integers[i]-1 != integers[i-1] {
			return false
		}
	}
	return true
}

func (residues) vocabulary(Scheme) Vocabulary {
	return Vocabulary{Base: 1000}
}

// spell lists each residue and then its modulus, as arXiv 2502.10335 does.
func (residues) spell(s Scheme, first int, sentence *Sentence) {
	for i, modulus := range s.Moduli {
		sentence.appendSign()
		sentence.appendFeature(first+i, modulus)
		sentence.appendSign()
		sentence.appendNumber(modulus)
	}
}
