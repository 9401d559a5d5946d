package executor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
)

// settle sees to its end the operation that an earlier run, or someone else,
// began on the stack.
func (j *job) settle(ctx context.Context, s *planner.Stack) error {
	live, intent := s.Work.Live, s.Work.Intent
	if live == nil {
		return j.commit(j.Planner.Observe(ctx, s.ID, planner.Sighting{Ending: planner.Failed, Resumed: true}))
	}
	operation, ours := providers.Operation{Kind: providers.Foreign, StackID: live.ID}, false
	var err error
	if intent != nil {
		if ours, err = j.provider.Started(ctx, live.ID, intent.Token); err != nil {
			return err
		}
	}
	if live.Status.Busy() {
		j.emit(Waiting{s.ID, live.Status})
	}
	switch {
	case ours:
		operation.Kind, operation.Token = intent.Kind, intent.Token
		fallthrough
	case intent == nil:
		_, err = j.follow(ctx, s.ID, operation, true)
	case live.Status.Busy(): // events lag, so the intent stays until the stack is at rest
		_, err = j.wait(ctx, s.ID, operation)
	default:
		return j.commit(j.Planner.Withdraw(s.ID), nil)
	}
	if err != nil {
		return err
	}
	return j.Planner.Reread(ctx, s.ID) // other operations may have followed
}

// Settle waits for what is under way on the stacks, so that they can be planned for certain.
func (e *Executor) Settle(ctx context.Context, stacks []*planner.Stack) error {
	errs := make([]error, len(stacks))
	var wg sync.WaitGroup
	for i, s := range stacks {
		wg.Go(func() {
			if err := e.newJob(s, &Stack{}, Options{}).settle(ctx, s); err != nil {
				errs[i] = notSettled(ctx, s, err)
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

func notSettled(ctx context.Context, s *planner.Stack, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s: %s while waiting for its operation, which goes on in AWS; run the same command again", s.ID, stopReason(ctx))
	}
	return fmt.Errorf("%s: the operation under way was not seen to its end: %w", s.ID, err)
}

// RollBack starts a cancel or a recovery by start, and follows it to its end.
// It keeps no record: the run that began the operation may still hold the lock.
func (e *Executor) RollBack(ctx context.Context, s *planner.Stack, start func(token string) (providers.Operation, error)) (providers.Status, error) {
	operation, err := start(newToken())
	if err != nil {
		return s.Status, err
	}
	result := newResult(s)
	outcome, err := e.newJob(s, &result, Options{}).follow(ctx, s.ID, operation, true)
	if _, unseen := errors.AsType[unseenError](err); unseen {
		err = fmt.Errorf("AWS has begun the rollback, but its end was not seen; `kloi status %s` shows it: %w", s.ID, err)
	} else if err == nil && outcome.Failure != nil {
		err = fmt.Errorf("it ended in %s: %w", outcome.Stack.Status, outcome.Failure)
	}
	return outcome.Stack.Status, err
}
