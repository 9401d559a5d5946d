package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
)

const (
	// maxTurns bounds how often a stack may move under us before we give up on it.
	maxTurns = 10
	// turnPause grows with each turn after the second, to outlast stale reads.
	turnPause = 250 * time.Millisecond
	// staleLooks is how many readings, ever further apart, may all be stale.
	staleLooks = 7
	// readingLasts is how long a reading of the stack is good for a write.
	readingLasts = 3 * time.Second
)

// errMoved means that AWS refused a call because the stack is not as it was planned.
var errMoved = errors.New("the stack changed after it was planned")

// job is the work on one stack.
type job struct {
	*Executor
	Options
	shown    *planner.Stack
	result   *Stack
	provider providers.Provider
	// ranHooks holds the moments whose hooks have run, since a turn may be repeated.
	ranHooks map[stack.Moment]bool
	// opened is the plan under which before_apply ran, if it has.
	opened *planner.Stack
	// read is when the stack was last planned against a fresh reading.
	read time.Time
	// done says what has been done to the stack, for the message if the rest fails.
	done string
}

func (e *Executor) newJob(shown *planner.Stack, result *Stack, options Options) *job {
	return &job{
		Executor: e, Options: options, shown: shown, result: result,
		provider: e.Provider(shown.Work.Target), ranHooks: map[stack.Moment]bool{},
	}
}

// run leaves the stack's result in j.result.
func (j *job) run(ctx context.Context) {
	err := j.turn(ctx)
	for again := 0; errors.Is(err, errMoved) && again < maxTurns; again++ {
		if err = providers.Sleep(ctx, time.Duration(again)*turnPause); err == nil {
			err = j.turn(ctx)
		}
	}
	if err != nil {
		j.fail(ctx, err)
	}
	if !j.result.Began.IsZero() {
		j.result.Ended = time.Now()
	}
}

// turn plans the stack again and carries that out.
func (j *job) turn(ctx context.Context) error {
	now, err := j.Planner.Again(ctx, j.shown, j.Consent)
	if err != nil {
		return err
	}
	j.result.Status, j.read = now.Status, time.Now()
	if now.Work.Unsettled() {
		j.begin(now)
		if err := j.settle(ctx, now); err != nil {
			return err
		}
		return errMoved
	}
	if err := j.checkOvertaken(now); err != nil {
		return err
	}
	switch now.Action {
	case planner.Delete:
		return j.delete(ctx, now)
	case planner.Unchanged:
		return j.leave(ctx, now, planner.Untouched)
	}
	before := j.Planner.Outputs(ctx, now.ID)
	if err = j.apply(ctx, now); j.result.Result == Created || j.result.Result == Updated {
		j.result.Outputs = outputChanges(before, j.Planner.Outputs(ctx, now.ID))
	}
	return err
}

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

func (j *job) begin(now *planner.Stack) {
	if j.result.Began.IsZero() {
		j.result.Began = time.Now()
		j.emit(Started{now.ID, now.Action, len(now.Resources)})
	}
}

// leave records a stack that needs no change, and pays a hook that it still owes.
func (j *job) leave(ctx context.Context, now *planner.Stack, ending planner.Ending) error {
	entry, err := j.Planner.Observe(ctx, now.ID, planner.Sighting{Ending: ending, Stack: now.Work.Live})
	if err := j.commit(entry, err); err != nil {
		return err
	}
	if j.result.Result = Unchanged; now.Work.Live == nil {
		j.note("it was already absent")
	}
	if j.done != "" { // in an earlier turn, before someone else did the rest
		j.note(j.done)
	}
	switch {
	case entry.LastOutputs != nil:
		return j.payHooks(ctx, now, stack.AfterDelete, entry.LastOutputs)
	case j.opened != nil: // the two may be a pair, of which the second undoes the first
		if err := j.owe(ctx, j.opened); err != nil {
			return err
		}
		return j.payHooks(ctx, j.opened, stack.AfterApply, j.Planner.Outputs(ctx, now.ID))
	case entry.OwesHook:
		return j.payHooks(ctx, now, stack.AfterApply, j.Planner.Outputs(ctx, now.ID))
	}
	return nil
}

func (j *job) note(text string) { j.result.Notes = append(j.result.Notes, j.redact(text)) }

// outputChanges compares two readings, in which a secret is nil.
func outputChanges(before, after map[string]*string) []planner.Change {
	var changes []planner.Change
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		was, existed := before[key]
		now, exists := after[key]
		hidden := existed && was == nil || exists && now == nil
		switch {
		case hidden && existed != exists:
			changes = append(changes, planner.Change{Key: key, Secret: true})
		case !hidden && (existed != exists || *was != *now):
			changes = append(changes, planner.Change{Key: key, Before: was, After: now})
		}
	}
	return changes
}
