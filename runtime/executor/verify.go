package executor

import (
	"context"
	"errors"
	"sync"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
)

// Verify sets AWS's own verdict beside each stack's plan, from change sets that
// it deletes again. The error is one that it could not delete.
func (e *Executor) Verify(ctx context.Context, plan *planner.Plan) error {
	errs := make([]error, len(plan.Stacks))
	var wg sync.WaitGroup
	for i, s := range plan.Stacks {
		if s.Action != planner.Orphan && s.Action != planner.Delete {
			wg.Go(func() { s.Verdict, errs[i] = e.newJob(s, &Stack{}, Options{}).verify(ctx) })
		}
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (j *job) verify(ctx context.Context) (*planner.Verdict, error) {
	s := j.shown
	unavailable := func(why string) (*planner.Verdict, error) { return &planner.Verdict{Unavailable: j.redact(why)}, nil }
	switch err := s.Deliver(ctx); {
	case err != nil:
		return unavailable(err.Error())
	case s.Work.Request == nil:
		return unavailable("some of its inputs are not known until apply")
	case s.Status != "" && !s.Status.Healthy():
		return unavailable("it is " + string(s.Status))
	}
	if err := j.upload(ctx, s); err != nil {
		return unavailable(err.Error())
	}
	request := *s.Work.Request
	request.Token = newToken()
	set, err := j.provider.Preview(ctx, s.Work.Live, request)
	switch {
	case errors.Is(err, providers.ErrNoChanges):
		return &planner.Verdict{}, nil
	case err != nil:
		return unavailable(err.Error())
	case set.Unjudged != "":
		return &planner.Verdict{Unavailable: j.redact(set.Unjudged)}, j.provider.Discard(ctx, set)
	}
	return &planner.Verdict{Changes: true, Resources: planner.ResourcesOf(set)}, j.provider.Discard(ctx, set)
}
