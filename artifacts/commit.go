package artifacts

import (
	"context"
	"path"
	"time"
)

// Commit makes an artifact visible, unless another attempt at its Ref already has, and returns
// the manifest that won. It sets Content, and Created if that is zero. Checkpoints and other
// files that the winner does not name are then removed, unless another run may be reading them.
func (s *Store) Commit(ctx context.Context, m Manifest) (*Manifest, error) {
	if err := s.create(ctx); err != nil {
		return nil, err
	}
	present, err := s.inventory(ctx, m.Ref)
	if err != nil {
		return nil, err
	}
	winner, err := s.elect(ctx, m, present)
	if err != nil {
		return nil, err
	}
	if winner.unreadable != nil {
		return nil, s.Intact(ctx, winner)
	}
	// Whatever a failure here leaves behind is for gc.
	if shared, err := s.heldElsewhere(ctx, m.Ref); err == nil && !shared {
		_ = s.deleteAll(ctx, leftovers(winner, present))
	}
	return winner, nil
}

func (s *Store) elect(ctx context.Context, m Manifest, present inventory) (*Manifest, error) {
	if _, committed := present[m.manifestKey()]; committed {
		if winner, err := s.manifest(ctx, m.Ref); winner != nil || err != nil {
			return winner, err
		}
	}
	if err := present.check(m.Ref, m.Files()); err != nil {
		return nil, err
	}
	if m.Content = m.contentHash(); m.Created.IsZero() {
		m.Created = time.Now().UTC()
	}
	data, err := seal(m)
	if err != nil {
		return nil, err
	}
	if data, err = s.bucket.Create(ctx, m.manifestKey(), data); err != nil {
		return nil, err
	}
	return parseManifest(m.Ref, data), nil
}

// leftovers returns the receipts, checkpoints and scratch tables of a committed generation. It spares
// other attempts' copies of the committed files: on a server that ignores conditional writes they may
// have been committed too, and only gc reads the run records that would say so.
func leftovers(m *Manifest, present inventory) (keys []string) {
	withinAttempt := func(key string) string { return path.Join(path.Base(path.Dir(key)), path.Base(key)) }
	committed := map[string]bool{}
	for _, key := range m.paths() {
		committed[withinAttempt(key)] = true
	}
	for key := range present {
		switch classify(key).role {
		case roleReceipt:
			keys = append(keys, key)
		case roleTable:
			if !committed[withinAttempt(key)] {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
