package workers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"

	"github.com/sieveline/sieveline/pipeline/run"
	"github.com/sieveline/sieveline/stages"
)

// A watcher puts one order's progress and setbacks on the board.
type watcher struct {
	*dispatcher
	lane  *lane
	order order
	task  run.Task
	job   *stages.Job
	title string

	relay    *relay
	attempt  int32
	setbacks []string
}

func (w *watcher) watch(ctx context.Context) {
	if w.lane.watched.Acquire(ctx, 1) != nil {
		return
	}
	defer w.lane.watched.Release(1)
	var since time.Time
	for w.awaitTurn(ctx) {
		now, err := w.describe(ctx, w.order.workflow())
		if err != nil {
			continue
		}
		w.observe(now.pending)
		// Counting from the first look gives every other stage a turn before the submitter is told.
		since = cmp.Or(since, time.Now())
		lull := min(time.Since(since), time.Since(time.Unix(0, w.lane.served.Load())))
		if lull > patience && !w.lane.waiting.Swap(true) {
			w.board.Note(fmt.Sprintf("%s is waiting for a free worker on the task queue %s", w.title, w.lane.queue))
		}
	}
}

func (w *watcher) awaitTurn(ctx context.Context) bool {
	if w.relay != nil {
		return pause(ctx, pulse)
	}
	if !pause(ctx, pulse/2) || w.lane.turn.Acquire(ctx, 1) != nil {
		return false
	}
	defer w.lane.turn.Release(1)
	return pause(ctx, pulse/4)
}

func (w *watcher) observe(pending []*workflowpb.PendingActivityInfo) {
	for _, activity := range pending {
		if activity.GetAttempt() > max(1, w.attempt) {
			w.attempt = activity.GetAttempt()
			w.lane.noteService()
		}
		w.tell(activity)
	}
	for _, activity := range pending {
		// After a refusal, only progress shows that the next worker has not refused too.
		unproven := wasRefused(activity) && activity.GetActivityId() == finishName && lastHeartbeat[*int64](activity) == nil
		if activity.GetState() == enumspb.PENDING_ACTIVITY_STATE_SCHEDULED || unproven {
			continue
		}
		done := lastHeartbeat[int64](activity)
		if part, err := strconv.Atoi(activity.GetActivityId()); err == nil {
			done = w.job.Plan.Size / int64(w.order.Parts) * int64(w.order.batchEnd(part)-len(pending))
		}
		if w.relay == nil {
			w.relay = newRelay(w.task.Begin(w.job), done)
		}
		w.relay.show(done)
		w.lane.noteService()
		return
	}
}

// tell notes each stage's setbacks, but a refusal only once in a run, since it holds for many stages.
func (w *watcher) tell(activity *workflowpb.PendingActivityInfo) {
	text := setbackOf(activity)
	if wasRefused(activity) {
		if _, told := w.refused.LoadOrStore(text, true); !told {
			w.board.Note(w.title + " " + text)
		}
	} else if text != "" && !slices.Contains(w.setbacks, text) && len(w.setbacks) < mostAttempts {
		w.setbacks = append(w.setbacks, text)
		w.board.Note(w.title + " " + text)
	}
}

func wasRefused(activity *workflowpb.PendingActivityInfo) bool {
	return activity.GetLastFailure().GetApplicationFailureInfo().GetType() == refusalType
}

// setbackOf says what became of an activity's last attempt, if one has failed.
func setbackOf(activity *workflowpb.PendingActivityInfo) string {
	switch failure := activity.GetLastFailure(); {
	case failure == nil:
		return ""
	case failure.GetTimeoutFailureInfo() != nil:
		return "is being retried: its worker fell silent"
	case wasRefused(activity):
		return "is offered to other workers: " + failure.GetMessage()
	default:
		return "is being retried: " + failure.GetMessage()
	}
}
