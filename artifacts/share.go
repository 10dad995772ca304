package artifacts

import "context"

// ID names the pin to the other processes that work for its run.
func (p *Pin) ID() string { return p.id }

// WorkFor says that this process does work for the run whose pin, in another process, has the
// given ID. That run is then no reason to keep replaced checkpoints and other leftovers.
func (s *Store) WorkFor(pinID string) { s.employer.Store(pinID) }

// Manifest returns the manifest of one generation, or nil if that is not committed.
func (s *Store) Manifest(ctx context.Context, ref Ref) (*Manifest, error) {
	m, err := s.manifest(ctx, ref)
	if m != nil && m.unreadable != nil {
		return nil, s.Intact(ctx, m)
	}
	return m, err
}
