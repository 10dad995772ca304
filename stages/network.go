package stages

import (
	"encoding/json"
	"fmt"

	"github.com/sieveline/sieveline/train/nets"
)

// Network is a kind of network with its settings. It implements Variant.
type Network struct {
	kind   string
	config nets.Config
}

// Kinds implements Variant.
func (*Network) Kinds() []string {
	return nets.Kinds()
}

// Choose implements Variant.
func (n *Network) Choose(kind string) any {
	if kind != n.kind {
		n.kind = kind
		n.config, _ = nets.New(kind)
	}
	return n.config
}

func (n Network) writesSequences() bool {
	_, writes := n.config.(nets.Generator)
	return writes
}

// MarshalJSON writes the kind beside the settings.
func (n Network) MarshalJSON() ([]byte, error) {
	fields := map[string]json.RawMessage{}
	if n.config != nil {
		if err := json.Unmarshal(mustJSON(n.config), &fields); err != nil {
			return nil, err
		}
	}
	fields["kind"] = mustJSON(n.kind)
	return json.Marshal(fields)
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Network) UnmarshalJSON(text []byte) error {
	var head struct{ Kind string }
	if err := json.Unmarshal(text, &head); err != nil {
		return err
	}
	if n.Choose(head.Kind); n.config == nil {
		return fmt.Errorf("this build has no network %q", head.Kind)
	}
	return json.Unmarshal(text, n.config)
}
