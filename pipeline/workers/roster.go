package workers

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
)

// gpuMark ends the identity of a worker that has a card.
const gpuMark = "/gpu"

// A roster is the server's last answer on who is in the pool.
type roster struct {
	mutex   sync.Mutex
	asked   time.Time
	pollers []client.TaskQueuePollerInfo
}

// members names the pool's workers, or only those with a GPU. It goes by the queue of workflows,
// because a worker whose slots are full stops polling the others.
func (w *Worker) members(ctx context.Context, withGPU bool) (names []string, err error) {
	pollers, err := w.roster.read(ctx, w.Cluster)
	// A poll is renewed every minute. The newest one stands in for the server's clock.
	const longestSilence = 90 * time.Second
	var now time.Time
	for _, poller := range pollers {
		if poller.LastAccessTime.After(now) {
			now = poller.LastAccessTime
		}
	}
	for _, poller := range pollers {
		if name, hasGPU := strings.CutSuffix(poller.Identity, gpuMark); (hasGPU || !withGPU) && now.Sub(poller.LastAccessTime) < longestSilence {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (r *roster) read(ctx context.Context, c *Cluster) ([]client.TaskQueuePollerInfo, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if time.Since(r.asked) < pulse {
		return r.pollers, nil
	}
	// The plain call sees only one of the queue's partitions.
	queue, err := c.client.DescribeTaskQueueEnhanced(ctx, client.DescribeTaskQueueEnhancedOptions{TaskQueue: c.queue, ReportPollers: true})
	if err != nil {
		return nil, err
	}
	r.asked, r.pollers = time.Now(), nil
	for _, kind := range queue.VersionsInfo[""].TypesInfo { //nolint:staticcheck // No other field lists the pollers.
		r.pollers = append(r.pollers, kind.Pollers...)
	}
	return r.pollers, nil
}
