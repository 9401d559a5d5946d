package aws

import (
	"cmp"
	"context"
	"errors"

	"github.com/kloi/kloi/providers"
)

// looksForToken is how often a token is looked for, since events can lag.
const looksForToken = 5

// trace is what a stack shows of a request that may have reached it.
type trace int

const (
	unclear trace = iota
	// untouched is a stack on which nothing has happened.
	untouched
	ours
	// theirs is a stack that shows another's operation where ours would be.
	theirs
)

// settle decides what became of a write that starts an operation. When a reply
// was lost, the error may be the service refusing a repeat of a call that
// worked, so the stack's events are searched for the token.
func (p *provider) settle(ctx context.Context, operation providers.Operation, name string, err error) (providers.Operation, error) {
	if err == nil {
		return operation, nil
	}
	failure := details(err)
	if !failure.doubtful && failure.code != "TokenAlreadyExistsException" {
		return providers.Operation{}, err
	}
	found := unclear
	for look := 1; look <= looksForToken; look++ {
		var lookErr error
		if found, lookErr = p.traceOf(ctx, &operation, name); found == ours {
			return operation, nil
		}
		if found == theirs || lookErr != nil && !isTransient(lookErr) || isTransient(lookErr) && isTransient(err) ||
			look == looksForToken || providers.Sleep(ctx, p.pool.pace.pause(look+1)) != nil {
			break
		}
	}
	// A refusal of the request itself would have met the lost attempt too.
	refused := failure.retry == final && failure.status != 0 && !errors.Is(err, providers.ErrCredentials)
	conflict := errors.Is(err, providers.ErrExists) || errors.Is(err, providers.ErrBusy)
	if refused && (found == theirs || found == untouched && (!conflict || operation.Before.Status.Busy())) {
		return providers.Operation{}, err
	}
	return providers.Operation{}, unknownOutcome(err)
}

// traceOf fills in the stack's id if the operation lacks it.
func (p *provider) traceOf(ctx context.Context, operation *providers.Operation, name string) (trace, error) {
	stack, err := p.describe(ctx, cmp.Or(operation.StackID, name))
	if errors.Is(err, providers.ErrNotFound) {
		return untouched, nil
	}
	if err != nil {
		return unclear, err
	}
	events := p.history(stack.ID)
	if err := events.read(ctx, forStatus, backToToken(operation.Token, operation.Before)); err != nil {
		return unclear, err
	}
	if events.indexOf(operation.Token) >= 0 {
		operation.StackID = stack.ID
		return ours, nil
	}
	if start := events.startAfter(operation.Before); start >= 0 {
		if events.list[start].token != "" {
			return theirs, nil
		}
		return unclear, nil // the service may not record tokens
	}
	if stack.SameRevision(operation.Before) {
		return untouched, nil
	}
	return unclear, nil
}

// unlessSeen is settle for a write that can be repeated and leaves no trace.
func unlessSeen(err error) error {
	if failure := details(err); failure.doubtful && (failure.retry != final || failure.status == 0) {
		return unknownOutcome(err)
	}
	return err
}

func (p *provider) Started(ctx context.Context, stackID, token string) (bool, error) {
	events := p.history(stackID)
	err := events.read(ctx, forStatus, backToToken(token, providers.Stack{}))
	if errors.Is(err, providers.ErrNotFound) {
		return false, nil
	}
	return events.indexOf(token) >= 0, err
}
