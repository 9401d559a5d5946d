package planner

import (
	"context"

	"github.com/kloi/kloi/planner/artifact"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

// Work is all that the executor needs to carry out one stack's plan.
type Work struct {
	Target providers.Target
	// Live is the stack as it was planned against, or nil.
	Live *providers.Stack
	// Intent is an operation of an earlier run whose end was not recorded.
	Intent *state.Intent

	// Request is nil while any of it is unknown, and for a delete. One that is
	// not to be sent is nil until Deliver is called.
	Request *providers.Request
	// Send says that Request is to be sent; settings alone may need no update.
	Send bool
	// Preview says that a change set must be judged first.
	Preview bool
	// Objects go to Bucket before the request is sent.
	Objects []artifact.Object
	Bucket  string
	// Protect and Policy, if not nil, are set by calls of their own.
	Protect *bool
	Policy  *string

	// Retain names the resources that a delete leaves behind.
	Retain []string
	// LogsOf names the custom resources whose Lambda logs are wanted.
	LogsOf []string

	draft *draft
}

// Unsettled reports whether an operation must be seen to its end before the
// stack can be planned for certain.
func (w *Work) Unsettled() bool {
	return w.Intent != nil || w.Live != nil && w.Live.Status.Busy()
}

// Deliver fills in Work.Request and what must be uploaded for it. That can cost a
// call, so planning does it only for a stack that is to be sent.
func (s *Stack) Deliver(ctx context.Context) error {
	d := s.Work.draft
	if d == nil || s.Work.Request != nil {
		return nil
	}
	delivery, err := d.deliver(ctx)
	if err == nil && !d.waiting {
		request := d.request
		request.Template, request.Parameters, request.Previous = delivery, d.sent, d.kept
		s.Work.Request = &request
	}
	return err
}
