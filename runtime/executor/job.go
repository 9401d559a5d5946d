package executor

import (
	"context"
	"errors"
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
)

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
