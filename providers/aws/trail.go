package aws

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/kloi/kloi/providers"
)

// trail picks one operation's events out of a stack's history, and passes each
// on once.
type trail struct {
	*history
	operation providers.Operation
	onEvent   func(providers.Event)
	// start and end are the operation's first and last events, or -1.
	start, end int
	delivered  int

	lastRead time.Time
	// current says that the events were read in this poll.
	current bool
	// blind says that the service will not give the events.
	blind    bool
	searched bool
}

func newTrail(p *provider, operation providers.Operation, onEvent func(providers.Event)) *trail {
	return &trail{history: p.history(operation.StackID), operation: operation, onEvent: onEvent, start: -1, end: -1}
}

func (t *trail) found() bool    { return t.start >= 0 }
func (t *trail) ended() bool    { return t.end >= 0 }
func (t *trail) last() event    { return t.list[t.end] }
func (t *trail) followed() bool { return t.history.followed(t.end) }

// own returns the operation's events so far.
func (t *trail) own() []event {
	switch {
	case t.ended():
		return t.list[t.start : t.end+1]
	case t.found():
		return t.list[t.start:]
	}
	return nil
}

// read fails only if no other call would work either: a wait can do without events.
func (t *trail) read(ctx context.Context, class priority) error {
	return t.readBack(ctx, class, backToRest())
}

func (t *trail) readIfRoom(ctx context.Context) error {
	if t.blind || t.current {
		return nil
	}
	ctx, room := t.provider.lane().limiter.spare(ctx)
	if !room {
		return nil
	}
	return t.read(ctx, forEvents)
}

// search looks once for an operation that later ones have buried.
func (t *trail) search(ctx context.Context) error {
	if t.searched || t.operation.Token == "" {
		return nil
	}
	t.searched, t.history = true, t.provider.history(t.stackID)
	return t.readBack(ctx, forStatus, backToToken(t.operation.Token, t.operation.Before))
}

func (t *trail) readBack(ctx context.Context, class priority, done enough) error {
	if t.blind {
		return nil
	}
	t.lastRead = time.Now()
	err := t.history.read(ctx, class, done)
	switch {
	case err == nil:
		t.current = true
		t.deliver()
	case ctx.Err() != nil, errors.Is(err, providers.ErrCredentials) && !isTransient(err):
		return err
	case !isTransient(err) && !errors.Is(err, providers.ErrNotFound):
		t.blind = true
	}
	return nil
}

func (t *trail) deliver() {
	if !t.found() {
		if t.start = t.locate(); !t.found() {
			return
		}
	}
	t.end = t.endOf(t.start)
	for own := t.own(); t.delivered < len(own); t.delivered++ {
		if t.onEvent != nil {
			t.onEvent(own[t.delivered].Event)
		}
	}
}

// locate returns the operation's first event, or -1 if it is not there yet.
func (t *trail) locate() int {
	op := t.operation
	switch start := t.indexOf(op.Token); {
	case start == 0 && t.partial:
		return -1 // it may begin on an older page, which search reads
	case start >= 0:
		return start
	}
	// A cancel, or a delete that meets another, joins an operation under way and
	// may go by that one's token. Otherwise only an operation with no token can
	// be ours, on a service that records none.
	joins := op.Before.Status.Busy() || op.Kind == providers.Foreign
	start := t.startAfter(op.Before)
	if joins {
		start = t.latestStart()
	}
	if start < 0 || !joins && op.Token != "" && t.recordsTokens() {
		return -1
	}
	if end := t.endOf(start); joins && end >= 0 && t.list[end].Time.Before(changedAt(op.Before)) {
		return -1
	}
	opening := slices.IndexFunc(t.list[start:], func(e event) bool { return e.OfStack && opens(op.Kind, e.Status) })
	if opening < 0 {
		return -1
	}
	return start + opening
}

// recordsTokens reports whether the service would have marked our events.
func (t *trail) recordsTokens() bool {
	return slices.ContainsFunc(t.list, func(e event) bool { return e.token != "" || e.operationID != "" })
}

// opens reports whether an operation of this kind starts with this status.
func opens(kind providers.Kind, status providers.Status) bool {
	switch kind {
	case providers.Foreign:
		return true
	case providers.Rollback:
		return strings.HasSuffix(string(status), "ROLLBACK_IN_PROGRESS")
	}
	return string(status) == strings.ToUpper(string(kind))+"_IN_PROGRESS"
}
