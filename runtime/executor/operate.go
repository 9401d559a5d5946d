package executor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
)

// call is one write that starts an operation.
type call struct {
	kind    providers.Kind
	token   string
	send    func(context.Context) (providers.Operation, error)
	success Result
	// mustWait overrides NoWait, because something follows the operation.
	mustWait bool
	// sent is set once the service has, or may have, accepted the call.
	sent bool
}

func newToken() string { return "kloi-" + uuid.NewString() }

// operate records the intent, makes the call, follows the operation to its end
// and records the outcome.
func (j *job) operate(ctx context.Context, now *planner.Stack, c *call) error {
	logs, began := j.findLogs(ctx, now), time.Now()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := j.commit(j.Planner.Intend(ctx, now.ID, c.kind, c.token)); err != nil {
		return err
	}
	operation, err := c.send(ctx)
	c.sent = err == nil || errors.Is(err, providers.ErrUnknownOutcome)
	switch {
	case errors.Is(err, providers.ErrUnknownOutcome):
		return err // the intent stays, for the next run
	case errors.Is(err, providers.ErrNoChanges):
		return err // the caller records that
	case err != nil:
		return errors.Join(j.commit(j.Planner.Withdraw(now.ID), nil), j.ifMoved(ctx, now, err))
	case j.NoWait && !c.mustWait:
		j.result.Result, j.result.Status = Launched, underWay(c.kind)
		return nil
	}
	j.result.Status = underWay(c.kind)
	outcome, err := j.follow(ctx, now.ID, operation, false)
	if err != nil {
		return err
	}
	logs.emit(ctx, outcome, began)
	if outcome.Failure != nil {
		return outcome.Failure
	}
	j.result.Result, j.done = c.success, "it was "+string(c.success)
	return nil
}

func underWay(kind providers.Kind) providers.Status {
	return map[providers.Kind]providers.Status{
		providers.Create: providers.CreateInProgress, providers.Update: providers.UpdateInProgress,
		providers.Delete: providers.DeleteInProgress, providers.Rollback: providers.UpdateRollbackInProgress,
	}[kind]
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

// follow waits for an operation's end and records it.
func (j *job) follow(ctx context.Context, id string, operation providers.Operation, resumed bool) (providers.Outcome, error) {
	outcome, err := j.provider.Wait(ctx, operation, func(event providers.Event) {
		event.Reason = j.redact(event.Reason)
		j.emit(Progress{id, event})
	})
	if err != nil {
		return outcome, unseenError{err}
	}
	seen := planner.Sighting{Ending: planner.Succeeded, Stack: &outcome.Stack, Resumed: resumed, Began: outcome.Began}
	switch {
	case operation.Kind == providers.Foreign:
		seen.Ending = planner.Unrelated
	case outcome.Failure != nil || operation.Kind == providers.Rollback:
		seen.Ending = planner.Failed
	}
	if j.result.Status = outcome.Stack.Status; outcome.Stack.Status == providers.DeleteComplete {
		seen.Stack, j.result.Status = nil, ""
	}
	// The end was seen, so it is recorded even if the run is being stopped.
	if err := j.commit(j.Planner.Observe(context.WithoutCancel(ctx), id, seen)); err != nil {
		return outcome, fmt.Errorf("the operation ended in %s, but that could not be recorded: %w", outcome.Stack.Status, err)
	}
	return outcome, nil
}

// settle sees to its end the operation that an earlier run, or someone else,
// began on the stack.
func (j *job) settle(ctx context.Context, s *planner.Stack) error {
	live, intent := s.Work.Live, s.Work.Intent
	if live == nil {
		return j.commit(j.Planner.Observe(ctx, s.ID, planner.Sighting{Ending: planner.Failed, Resumed: true}))
	}
	operation := providers.Operation{Kind: providers.Foreign, StackID: live.ID}
	if intent != nil {
		ours, err := j.provider.Started(ctx, live.ID, intent.Token)
		if err != nil {
			return err
		}
		if ours {
			operation.Kind, operation.Token = intent.Kind, intent.Token
		} else if err := j.commit(j.Planner.Withdraw(s.ID), nil); err != nil || !live.Status.Busy() {
			return err
		}
	}
	if live.Status.Busy() {
		j.emit(Waiting{s.ID, live.Status})
	}
	if _, err := j.follow(ctx, s.ID, operation, true); err != nil {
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
