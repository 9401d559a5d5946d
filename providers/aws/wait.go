package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kloi/kloi/providers"
)

const (
	// failedPolls is how many polls in a row may run out of retries.
	failedPolls = 12
	// laggingPolls is how many polls a success waits for its last events.
	laggingPolls = 3
	// statusAtLeast is how long events alone may stand in for the status.
	statusAtLeast = time.Minute
)

// waiter follows one operation. The status is cheap, as waits share a listing,
// but can be stale or describe someone else's operation. Events are sure, but
// cost a call for each stack. So events are read when the status leaves doubt,
// when there is room, and by a lone wait in place of the status.
type waiter struct {
	providers.Operation
	provider *provider
	finder   *finder
	trail    *trail
	// operationID is the service's id for an update that this provider saw it accept.
	operationID *string

	// lastBusy is the latest reading that showed the stack at work.
	lastBusy   providers.Stack
	statusRead time.Time
	// puzzledSince is when readings began that were neither progress nor the end.
	puzzledSince time.Time
	lagged       int
}

func (p *provider) Wait(ctx context.Context, operation providers.Operation, onEvent func(providers.Event)) (providers.Outcome, error) {
	w := &waiter{Operation: operation, provider: p, finder: p.live, trail: newTrail(p, operation, onEvent), statusRead: time.Now()}
	if operation.Kind == providers.Delete {
		w.finder = p.dying
	}
	if id, ok := p.operationIDs.LoadAndDelete(operation.StackID + operation.Token); ok {
		w.operationID = new(id.(string))
	}
	poller := p.lane().poller
	seat := poller.join(w.finder)
	defer poller.leave(seat)
	for failures := 0; ; {
		alone, err := poller.next(ctx, seat)
		if err != nil {
			return providers.Outcome{}, err
		}
		end, err := w.poll(ctx, alone, time.Since(seat.joined))
		switch {
		case end != nil:
			return w.outcome(ctx, *end), nil
		case err == nil:
			failures = 0
		case !isTransient(err) || failures == failedPolls:
			return providers.Outcome{}, err
		default:
			failures++
		}
	}
}

// poll returns the stack as the operation left it, or nil if that is yet to be seen.
func (w *waiter) poll(ctx context.Context, alone bool, age time.Duration) (*providers.Stack, error) {
	t := w.trail
	t.current = false
	if alone && !t.ended() {
		if err := t.read(ctx, forStatus); err != nil {
			return nil, err
		}
		if t.current && t.found() && !t.ended() && w.puzzledSince.IsZero() && time.Since(w.statusRead) < statusAtLeast {
			return nil, nil
		}
	}
	stack, err := w.finder.one(ctx, w.StackID)
	if errors.Is(err, providers.ErrNotFound) {
		if w.Kind != providers.Delete && w.Kind != providers.Foreign {
			return nil, w.puzzled(err) // a new stack may take a moment to show
		}
		stack.Stack = providers.Stack{ID: w.StackID, Name: shortName(w.StackID), Status: providers.DeleteComplete}
	} else if err != nil {
		return nil, err
	}
	w.statusRead = time.Now()

	switch {
	case w.provesEnd(stack):
		return w.confirm(ctx, stack)
	case stack.Status.Busy() && !t.ended() && !w.looksForeign(stack):
		w.lastBusy, w.puzzledSince = stack.Stack, time.Time{}
		pace := w.provider.pool.pace
		if time.Since(t.lastRead) < max(4*pace.quick, 2*pace.interval(age)) {
			return nil, nil
		}
		return nil, t.readIfRoom(ctx)
	}
	return w.investigate(ctx, stack)
}

// provesEnd reports whether the status alone shows that the operation succeeded.
func (w *waiter) provesEnd(stack reading) bool {
	switch w.Kind {
	case providers.Create:
		return stack.Status == providers.CreateComplete
	case providers.Delete:
		return stack.Status == providers.DeleteComplete
	case providers.Update:
		return stack.Status == providers.UpdateComplete && w.operationID != nil && w.Before.ID != "" &&
			stack.Updated.After(w.Before.Updated) && !w.namesAnother(stack)
	case providers.Foreign:
		stale := stack.Updated.Before(w.Before.Updated) || stack.Status == providers.ReviewInProgress && w.Before.Status.Busy()
		return !stack.Status.Busy() && !stale
	}
	return false
}

// namesAnother reports whether the stack's latest operation is known not to be ours.
func (w *waiter) namesAnother(stack reading) bool {
	return w.operationID != nil && *w.operationID != "" && len(stack.operations) > 0 &&
		!slices.Contains(stack.operations, *w.operationID)
}

// looksForeign reports whether a busy stack may have moved on to another operation.
func (w *waiter) looksForeign(stack reading) bool {
	if w.Kind == providers.Foreign {
		return false
	}
	if w.lastBusy.ID != "" {
		return !stack.Updated.Equal(w.lastBusy.Updated) || verb(stack.Status) != verb(w.lastBusy.Status)
	}
	return w.namesAnother(stack) || w.Kind != providers.Rollback && verb(stack.Status) != string(w.Kind)
}

// verb returns the first word of a status, in lower case like a Kind.
func verb(status providers.Status) string {
	word, _, _ := strings.Cut(string(status), "_")
	return strings.ToLower(word)
}

// confirm passes on the last events of a success, if there is room to read them.
func (w *waiter) confirm(ctx context.Context, stack reading) (*providers.Stack, error) {
	t := w.trail
	if !t.ended() {
		t.current = false
		_ = t.readIfRoom(ctx) // the end has been seen, whatever becomes of this
	}
	if w.Kind == providers.Update && t.ended() && t.followed() {
		return w.investigate(ctx, stack)
	}
	if t.current && !t.ended() && len(t.list) > 0 && w.lagged < laggingPolls {
		w.lagged++
		w.puzzledSince = time.Now()
		return nil, nil
	}
	return &stack.Stack, nil
}

// investigate asks the events what a status cannot tell.
func (w *waiter) investigate(ctx context.Context, stack reading) (*providers.Stack, error) {
	t := w.trail
	if !t.current {
		if err := t.read(ctx, forStatus); err != nil {
			return nil, err
		}
	}
	moved := w.hasMoved(stack)
	if moved && t.current && !t.found() {
		if err := t.search(ctx); err != nil {
			return nil, err
		}
	}
	switch {
	case w.Kind == providers.Foreign:
	case t.ended() && w.isCurrent(stack):
		if t.followed() {
			return w.overtaken(stack.Stack), nil
		}
		if stack.Status == t.last().Status {
			return &stack.Stack, nil
		}
	case t.ended():
	case stack.Status.Busy():
	case t.blind || w.puzzledFor() > w.provider.pool.pace.patience/6:
		// The events are of no help, so the status has to do.
		sure := t.blind || t.found() || w.Before.ID != "" || w.Kind == providers.Create
		if moved && sure && !w.namesAnother(stack) {
			return &stack.Stack, nil
		}
		// A delete or a recovery that fails can leave the stack just as it was.
		if w.Kind != providers.Update && w.lastBusy.ID != "" && stack.SameRevision(w.Before) &&
			w.puzzledFor() > w.provider.pool.pace.patience/6 {
			return &stack.Stack, nil
		}
	}
	if stack.Status.Busy() && (!t.ended() || w.Kind == providers.Foreign) {
		w.lastBusy, w.puzzledSince = stack.Stack, time.Time{}
		return nil, nil
	}
	return nil, w.puzzled(fmt.Errorf("stack %s is %s and shows no end of the %s", stack.Name, stack.Status, w.Kind))
}

// hasMoved reports whether a reading is newer than the stack before the operation.
func (w *waiter) hasMoved(stack reading) bool {
	if w.Kind == providers.Update && w.Before.ID != "" {
		return stack.Updated.After(w.Before.Updated)
	}
	return stack.Status != providers.ReviewInProgress && !stack.SameRevision(w.Before) && !stack.Updated.Before(w.Before.Updated)
}

// isCurrent reports whether a reading is at least as new as the operation that
// the events show ended. A stale one would give the outputs from before it.
func (w *waiter) isCurrent(stack reading) bool {
	t := w.trail
	first := t.list[t.start]
	switch {
	case w.Kind == providers.Create:
		return stack.Status != providers.ReviewInProgress && stack.Status != providers.CreateInProgress
	case w.Kind != providers.Update, first.token == "": // a service without tokens keeps no reliable times either
		return true
	case first.operationID != "" && slices.Contains(stack.operations, first.operationID):
		return !t.followed() || !stack.Status.Busy()
	case stack.Status.Busy() && t.followed(): // it may be our own update, read late
		return stack.Updated.After(first.Time) && !stack.Updated.Before(t.last().Time) || verb(stack.Status) == "delete"
	case first.operationID != "" && len(stack.operations) > 0 && !t.followed() && t.last().Status == providers.UpdateComplete:
		return false
	case w.Before.ID != "":
		return stack.Updated.After(w.Before.Updated) || !stack.Updated.Before(first.Time)
	}
	return t.start == 0 || !stack.Updated.Before(t.list[t.start-1].Time)
}

// overtaken returns the stack as our operation left it, when another has
// followed. Its update time is ours, so that nobody takes the other's work for
// the revision that we deployed.
func (w *waiter) overtaken(stack providers.Stack) *providers.Stack {
	if stack.Status == providers.DeleteComplete {
		return &stack
	}
	last := w.trail.last()
	stack.Status, stack.Reason, stack.Updated = last.Status, last.Reason, w.Before.Updated
	if w.Kind == providers.Update {
		stack.Updated = w.trail.list[w.trail.start].Time
	}
	return &stack
}

func (w *waiter) puzzledFor() time.Duration {
	if w.puzzledSince.IsZero() {
		return 0
	}
	return time.Since(w.puzzledSince)
}

// puzzled returns nil for as long as err can be put down to stale reads.
func (w *waiter) puzzled(err error) error {
	if w.puzzledSince.IsZero() {
		w.puzzledSince = time.Now()
	}
	if w.puzzledFor() < w.provider.pool.pace.patience {
		return nil
	}
	return unknownOutcome(err)
}

func (w *waiter) outcome(ctx context.Context, stack providers.Stack) providers.Outcome {
	w.provider.note(reading{Stack: stack})
	outcome := providers.Outcome{Stack: stack}
	events := w.trail.own()
	if len(events) > 0 {
		outcome.Began = events[0].Time
	} else if w.Kind == providers.Create || w.Kind == providers.Update {
		outcome.Began = changedAt(stack)
	}
	if !succeeded(w.Kind, stack.Status) {
		outcome.Failure = w.provider.explain(ctx, stack, events)
	}
	return outcome
}

func succeeded(kind providers.Kind, status providers.Status) bool {
	switch kind {
	case providers.Create, providers.Update:
		return status == providers.CreateComplete || status == providers.UpdateComplete || status == providers.ImportComplete
	case providers.Delete:
		return status == providers.DeleteComplete
	case providers.Rollback: // rolling back a stack that was never whole deletes it
		return strings.HasSuffix(string(status), "ROLLBACK_COMPLETE") || status == providers.DeleteComplete
	}
	return true
}
