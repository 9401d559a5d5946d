package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
)

// apply creates or updates the stack.
func (j *job) apply(ctx context.Context, now *planner.Stack) error {
	j.begin(now)
	request := providers.Request{}
	if now.Work.Send {
		request = *now.Work.Request
		if err := j.upload(ctx, now); err != nil {
			return err
		}
	}
	request.Token = newToken()
	send := j.update
	if now.Action == planner.Create || now.Action == planner.Recreate {
		send = j.create
	}
	if err := send(ctx, now, request); err != nil || j.result.Result != Created && j.result.Result != Updated {
		return err
	}
	return j.payHooks(ctx, now, stack.AfterApply, j.Planner.Outputs(ctx, now.ID))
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

func (j *job) create(ctx context.Context, now *planner.Stack, request providers.Request) error {
	if err := j.beforeApply(ctx, now); err != nil {
		return err
	}
	if now.Action == planner.Recreate {
		// The protection was meant for a stack that never came to be.
		if live := now.Work.Live; live.Protected == nil || *live.Protected {
			if err := j.provider.SetProtection(ctx, live.ID, false); err != nil {
				return err
			}
		}
		if err := j.operate(ctx, now, j.deletion(now, true)); err != nil {
			return err
		}
		j.done = "the stack that had rolled back was deleted"
	}
	return j.operate(ctx, now, &call{
		kind: providers.Create, token: request.Token, success: Created, mustWait: follows(now, stack.AfterApply),
		send: func(ctx context.Context) (providers.Operation, error) { return j.provider.Create(ctx, request) },
	})
}

func (j *job) update(ctx context.Context, now *planner.Stack, request providers.Request) error {
	work, live := now.Work, *now.Work.Live
	adjusts := work.Protect != nil || work.Policy != nil
	c := &call{
		kind: providers.Update, token: request.Token, success: Updated, mustWait: follows(now, stack.AfterApply),
		send: func(ctx context.Context) (providers.Operation, error) { return j.provider.Update(ctx, live, request) },
	}
	var refusal error
	if work.Send && work.Preview {
		set, err := j.preview(ctx, now, request)
		if refusal = err; err == nil {
			c.send = func(ctx context.Context) (providers.Operation, error) {
				return j.provider.Execute(ctx, live, set, request)
			}
			defer j.discardUnlessSent(ctx, set, &c.sent)
		} else if !errors.Is(err, providers.ErrNoChanges) {
			return err
		}
	}
	if refusal != nil && !adjusts {
		return j.decline(ctx, now)
	}
	if err := j.beforeApply(ctx, now); err != nil {
		return err
	}
	if err := j.checkIfDelayed(ctx, now); err != nil {
		return err
	}

	if adjusts { // no intent covers these calls, and the next plan may find nothing to do
		if err := j.owe(ctx, now); err != nil {
			return err
		}
	}
	// The new policy may be what allows or forbids the update, so it goes first. AWS
	// refuses one that names a resource yet to be added, and that one goes after.
	policyErr := j.setPolicy(ctx, now)
	if policyErr != nil && (!errors.Is(policyErr, providers.ErrInvalid) || !work.Send || refusal != nil) {
		return policyErr
	}
	if work.Policy != nil && policyErr == nil {
		j.done = "its stack policy was set"
	}
	c.mustWait = c.mustWait || policyErr != nil
	if work.Protect != nil {
		if err := j.provider.SetProtection(ctx, live.ID, *work.Protect); err != nil {
			return err
		}
		j.done = "its termination protection was set"
	}
	if work.Send && refusal == nil {
		if refusal = j.operate(ctx, now, c); refusal != nil && !errors.Is(refusal, providers.ErrNoChanges) {
			return refusal
		}
	}
	var err error
	if policyErr != nil {
		err = j.setPolicy(ctx, now)
	}
	if refusal != nil && err == nil {
		err = j.decline(ctx, now)
	}
	if err != nil || !adjusts || j.result.Result == Launched {
		return err
	}
	j.result.Result = Updated
	return j.commit(j.Planner.Adjusted(ctx, now.ID, work.Protect, work.Policy), nil)
}

func (j *job) setPolicy(ctx context.Context, now *planner.Stack) error {
	if now.Work.Policy == nil {
		return nil
	}
	return j.provider.SetPolicy(ctx, now.Work.Live.ID, *now.Work.Policy)
}

// preview gets AWS's verdict, and passes it through the guard.
func (j *job) preview(ctx context.Context, now *planner.Stack, request providers.Request) (providers.ChangeSet, error) {
	set, err := j.provider.Preview(ctx, now.Work.Live, request)
	if err != nil {
		return set, j.ifMoved(ctx, now, err)
	}
	if err := j.shown.PermitChangeSet(now, set, j.Consent); err != nil {
		return set, errors.Join(err, j.provider.Discard(ctx, set))
	}
	return set, nil
}

func (j *job) discardUnlessSent(ctx context.Context, set providers.ChangeSet, sent *bool) {
	if *sent {
		return
	}
	if err := j.provider.Discard(ctx, set); err != nil && !errors.Is(err, providers.ErrNotFound) {
		j.note("a change set was left behind: " + err.Error())
	}
}

// decline records that AWS found nothing to do.
func (j *job) decline(ctx context.Context, now *planner.Stack) error {
	edited := slices.ContainsFunc(now.Resources, func(r planner.Resource) bool { return !r.Possible })
	// The edit may be in place already, and our reading older than that. Where
	// outputs should have moved, dependants would get the old ones, so that is
	// worth waiting for.
	looks := 0
	if slices.ContainsFunc(now.Outputs, func(c planner.Change) bool { return len(now.Reasons) == 0 || !c.Unknown && !c.Secret }) {
		looks = staleLooks
	} else if edited {
		looks = 1
	}
	for look := range looks {
		if err := providers.Sleep(ctx, time.Duration(look)*turnPause); err != nil {
			return err
		}
		if err := j.checkUnmoved(ctx, now); err != nil {
			return err
		}
	}
	if edited && len(now.Reasons) == 0 {
		j.note("CloudFormation found nothing to update and did not take the edit; the stack keeps its earlier template")
	}
	return j.leave(ctx, now, planner.Declined)
}

func (j *job) delete(ctx context.Context, now *planner.Stack) error {
	j.begin(now)
	outputs := j.Planner.Outputs(ctx, now.ID)
	if err := j.runHooks(ctx, now, stack.BeforeDelete, outputs); err != nil {
		return err
	}
	if err := j.checkIfDelayed(ctx, now); err != nil {
		return err
	}
	if err := j.operate(ctx, now, j.deletion(now, follows(now, stack.AfterDelete))); err != nil {
		return err
	}
	return j.payHooks(ctx, now, stack.AfterDelete, outputs)
}

func (j *job) deletion(now *planner.Stack, mustWait bool) *call {
	token := newToken()
	return &call{
		kind: providers.Delete, token: token, success: Deleted, mustWait: mustWait,
		send: func(ctx context.Context) (providers.Operation, error) {
			return j.provider.Delete(ctx, *now.Work.Live, token, now.Work.Retain)
		},
	}
}

// follows reports whether a hook is to follow the operation.
func follows(now *planner.Stack, moment stack.Moment) bool {
	return slices.ContainsFunc(now.Hooks, func(hook planner.Hook) bool { return hook.When == moment })
}
