package train

import "sync"

const memoBytes = 32 << 20

// memo remembers vectors of one length by key, for several goroutines. When full, it forgets them all.
type memo struct {
	mutex   sync.RWMutex
	offsets map[string]int
	values  []float32
}

// get copies the vector of a key to dst, if it is known.
func (m *memo) get(key []byte, dst []float32) bool {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	offset, known := m.offsets[string(key)]
	if known {
		copy(dst, m.values[offset:])
	}
	return known
}

func (m *memo) put(key []byte, vector []float32) {
	const entryOverhead = 48
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.offsets == nil || 4*len(m.values)+len(m.offsets)*(len(key)+entryOverhead) > memoBytes {
		m.offsets, m.values = map[string]int{}, m.values[:0]
	}
	m.offsets[string(key)] = len(m.values)
	m.values = append(m.values, vector...)
}
