package progress

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
)

// A meter measures one stage.
type meter struct {
	size    int64
	unit    string
	started time.Time
	bar     *mpb.Bar
	timer   *time.Timer
	// done includes restored, the work that earlier attempts did.
	done, restored atomic.Int64
}

func (m *meter) Restore(amount int64) {
	m.restored.Add(amount)
	m.Advance(amount)
}

func (m *meter) Advance(amount int64) {
	done := m.done.Add(amount)
	if m.bar != nil {
		m.bar.SetCurrent(done)
	}
}

func (m *meter) rate() float64 {
	return float64(m.done.Load()-m.restored.Load()) / time.Since(m.started).Seconds()
}

func (m *meter) String() string {
	done, rate := m.done.Load(), m.rate()
	if m.size <= 0 || rate == 0 {
		return ""
	}
	left := time.Duration(float64(max(0, m.size-done)) / rate * float64(time.Second))
	return fmt.Sprintf("%3d%%  %s %s/s  %s left", min(100, 100*done/m.size), count(rate), m.unit, left.Round(time.Second))
}

func count(value float64) string {
	if value < 1000 {
		return fmt.Sprintf("%.3g", value)
	}
	return strings.ReplaceAll(humanize.SIWithDigits(value, 1, ""), " ", "")
}
