package train

import (
	"maps"
	"slices"
	"testing"

	"github.com/sieveline/sieveline/train/nets"
)

func TestThePapersRecipeHasThreeEpochsOf3333Steps(t *testing.T) {
	for _, window := range []int{1, 5, 15} {
		job := newJob(t, defaults("resnet-transformer"), sparsePrimes(150, 150, 150, 0))
		job.Network.(*nets.ResNetTransformer).Window = window
		if steps := must(job.Check(1e6))(t); steps != 3*3333 {
			t.Errorf("window %d takes %d steps", window, steps)
		}
	}
}

// numbered returns a sampler over rows that hold their own numbers, in five bytes each.
func numbered(c course, wholeBytes, poolBytes int64) *sampler {
	data := rows{taskOf("digits", []int{nets.MaxValues}, 2), c.rows, func(i int64, features, _ []int32) { features[0] = int32(i) }}
	return newSampler(data, data.task, c, 1, wholeBytes, poolBytes)
}

func drawn(t *testing.T, s *sampler, from, to int) (numbers []int32) {
	for step := from; step < to; step++ {
		features := make([]int32, s.examples*s.window)
		must(s.draw(t.Context(), step, 3))(t).gatherFeatures(features)
		numbers = append(numbers, features...)
	}
	return numbers
}

func distinct(numbers []int32) int { return len(slices.Compact(slices.Sorted(slices.Values(numbers)))) }

func TestAnEpochDrawsFreshDistinctRows(t *testing.T) {
	s := numbered(course{rows: 1000, window: 1, examples: 10, epoch: 50}, wholeBytes, poolBytes)
	first, second := drawn(t, s, 0, 50), drawn(t, s, 50, 100)
	if both := distinct(slices.Concat(first, second)); distinct(first) != 500 || distinct(second) != 500 || both < 700 || both > 800 {
		t.Errorf("two epochs of half the rows drew %d and %d, together %d", distinct(first), distinct(second), both)
	}
}

func TestWindowsStartAnywhere(t *testing.T) {
	s, starts := numbered(course{rows: 50, window: 15, examples: 2, epoch: 1}, wholeBytes, poolBytes), map[int32]bool{}
	for window := range slices.Chunk(drawn(t, s, 0, 300), 15) {
		starts[window[0]] = true
	}
	if got := slices.Sorted(maps.Keys(starts)); len(got) != 36 || got[35] != 35 {
		t.Errorf("windows start at %v", got)
	}
}

func TestALargeTableIsShuffledByBlocks(t *testing.T) {
	const count = 100_003
	c := course{rows: count, window: 1, examples: 50, epoch: count / 50}
	s := numbered(c, 0, 50_000)
	epoch := drawn(t, s, 0, c.epoch)
	if got := distinct(epoch); got < count*99/100 || slices.Max(epoch) != count-1 {
		t.Errorf("an epoch drew %d distinct rows of %d, up to row %d", got, count, slices.Max(epoch))
	}
	if spread := slices.Max(epoch[:50]) - slices.Min(epoch[:50]); spread < count/2 {
		t.Errorf("a batch spans only %d rows", spread)
	}
	if !slices.Equal(drawn(t, numbered(c, 0, 50_000), 777, 778), epoch[777*50:778*50]) {
		t.Error("a step depends on the steps before it")
	}
}

func TestABillionRowsTakeBoundedMemory(t *testing.T) {
	s := numbered(course{rows: 1e9, window: 15, examples: 4, epoch: 1e7}, 0, 1<<20)
	if size := 5 * s.pool * s.blockRows; size > 1<<20 {
		t.Errorf("the pool takes %d bytes", size)
	}
	for window := range slices.Chunk(drawn(t, s, 9e6, 9e6+500), 15) {
		if window[14] != window[0]+14 {
			t.Fatalf("the window %v is not consecutive", window)
		}
	}
}
