package report

import "golang.org/x/sync/errgroup"

// concurrently visits items several at a time, to hide the latency of a remote store.
func concurrently[T any](items []T, visit func(T)) {
	var group errgroup.Group
	group.SetLimit(16)
	for _, item := range items {
		group.Go(func() error {
			visit(item)
			return nil
		})
	}
	_ = group.Wait()
}

// groupBy keeps the order in which the keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	positions := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := positions[k]; !known {
			positions[k], groups = len(groups), append(groups, nil)
		}
		groups[positions[k]] = append(groups[positions[k]], item)
	}
	return groups
}

// distinctBy returns the first item with each key.
func distinctBy[T any, K comparable](items []T, key func(T) K) (firsts []T) {
	for _, group := range groupBy(items, key) {
		firsts = append(firsts, group[0])
	}
	return firsts
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

// spaced returns at most so many items, evenly from the first to the last.
func spaced[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	chosen := make([]T, most)
	for i := range chosen {
		chosen[i] = items[i*(len(items)-1)/(most-1)]
	}
	return chosen
}

// where returns the items that pass a test.
func where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
