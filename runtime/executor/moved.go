package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
)

// readingLasts is how long a reading of the stack is good for a write.
const readingLasts = 3 * time.Second

// errMoved means that the stack is not, or may not be, as it was planned. The job takes another turn.
var errMoved = errors.New("the stack changed after it was planned")

// checkOvertaken tells of someone else's change that this run is about to write over.
func (j *job) checkOvertaken(now *planner.Stack) error {
	const news = "it was changed by someone else after the plan was made"
	was, is := j.shown.Work.Live, now.Work.Live
	switch {
	case now.Action == planner.Unchanged || j.done != "" || is == nil || was != nil && was.SameRevision(*is):
	case j.Exact:
		j.result.Next = "plan again"
		return errors.New(news + ", which the saved plan does not cover")
	case !slices.Contains(j.result.Notes, news+", and was planned again"):
		j.note(news + ", and was planned again")
	}
	return nil
}

// checkIfDelayed reads the stack again if a hook or an upload has come between its
// plan and the write. AWS would take that write whatever had happened meanwhile.
func (j *job) checkIfDelayed(ctx context.Context, now *planner.Stack) error {
	if time.Since(j.read) < readingLasts {
		return nil
	}
	return j.checkUnmoved(ctx, now)
}

// checkUnmoved returns errMoved if the stack is no longer as it was planned.
func (j *job) checkUnmoved(ctx context.Context, now *planner.Stack) error {
	live, err := j.provider.Stack(ctx, now.Work.Live.ID)
	if err != nil || live.SameRevision(*now.Work.Live) {
		return j.ifMoved(ctx, now, err)
	}
	return j.ifMoved(ctx, now, providers.ErrBusy)
}

// ifMoved turns a refusal that comes of someone else's work into errMoved.
func (j *job) ifMoved(ctx context.Context, now *planner.Stack, refusal error) error {
	if !errors.Is(refusal, providers.ErrBusy) && !errors.Is(refusal, providers.ErrExists) && !errors.Is(refusal, providers.ErrNotFound) {
		return refusal
	}
	if err := j.Planner.Reread(ctx, now.ID); err != nil {
		return err
	}
	return fmt.Errorf("%w: %w", errMoved, refusal)
}
