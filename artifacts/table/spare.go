package table

import "sync"

// A stage writes and scans many files of one shape, each too short to repay growing its buffers
// and faulting them in. So a finished writer or scan leaves its buffers to the next.
var (
	spareWriting = sync.Pool{New: func() any { return new(writing) }}
	spareReading = sync.Pool{New: func() any { return new(reading) }}
)

// writing is the memory of a Writer.
type writing struct {
	encoder encoder
	chunks  []chunk
}

// reading is the memory of a scan.
type reading struct {
	decoder decoder
	pages   []page
	buffer  []byte
}
