package executor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/planner"
)

// follows reports whether a hook is to follow the operation.
func follows(now *planner.Stack, moment stack.Moment) bool {
	return slices.ContainsFunc(now.Hooks, func(hook planner.Hook) bool { return hook.When == moment })
}

func (j *job) due(now *planner.Stack, moment stack.Moment) bool {
	return !j.ranHooks[moment] && follows(now, moment)
}

// runHooks runs the stack's hooks for a moment, once.
func (j *job) runHooks(ctx context.Context, now *planner.Stack, moment stack.Moment, outputs map[string]*string) error {
	if !j.due(now, moment) {
		return nil
	}
	j.ranHooks[moment] = true
	if j.Shell == nil {
		j.note(fmt.Sprintf("its %s hook was not run, as the run is simulated", moment))
		return nil
	}
	j.begin(now)
	j.emit(Hook{now.ID, moment, true})
	defer j.emit(Hook{now.ID, moment, false})
	j.read = time.Time{} // however quick it is, a hook may change the stack
	for _, hook := range now.Hooks {
		if hook.When != moment {
			continue
		}
		if err := j.runHook(ctx, now, hook, outputs); err != nil && ctx.Err() != nil {
			return ctx.Err() // the hook was ended by that, and is not at fault
		} else if err != nil {
			j.result.Next = "fix the hook, then run the same command again"
			return fmt.Errorf("its %s hook `%s` failed: %w", moment, hook.Line, err)
		}
	}
	return nil
}

// beforeApply returns errMoved after a hook has run, since that may have changed
// the stack or anything that it reads.
func (j *job) beforeApply(ctx context.Context, now *planner.Stack) error {
	due := j.due(now, stack.BeforeApply)
	if err := j.runHooks(ctx, now, stack.BeforeApply, j.Planner.Outputs(ctx, now.ID)); err != nil || !due || j.Shell == nil {
		return err
	}
	j.opened = now
	for _, object := range now.Work.Objects {
		if err := object.Check(); err != nil {
			j.result.Next = "build before kloi runs, or in a template function, and not in before_apply"
			return fmt.Errorf("after its before_apply hook, %w", err)
		}
	}
	return errMoved
}

// owe records that after_apply is due, if the stack has one.
func (j *job) owe(ctx context.Context, now *planner.Stack) error {
	if !j.due(now, stack.AfterApply) {
		return nil
	}
	if err := j.commit(j.Planner.Owe(ctx, now.ID), nil); err != nil {
		return err
	}
	return j.share(ctx)
}

// share uploads shared state now, since a hook that is owed cannot be read back
// from AWS if this machine is lost.
func (j *job) share(ctx context.Context) error {
	if j.Ledger == nil {
		return nil
	}
	return j.Ledger.Share(ctx)
}

// payHooks runs the hooks that follow an operation, which are owed until they succeed.
func (j *job) payHooks(ctx context.Context, now *planner.Stack, moment stack.Moment, outputs map[string]*string) error {
	if err := j.runHooks(ctx, now, moment, outputs); err != nil {
		return err
	}
	return j.commit(j.Planner.Paid(now.ID), nil)
}
