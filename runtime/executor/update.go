package executor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
)

// staleLooks is how many readings, ever further apart, may all be stale.
const staleLooks = 7

// update sends the request, if there is one, and makes the settings that go by calls of their own.
func (j *job) update(ctx context.Context, now *planner.Stack, request providers.Request) error {
	work, live := now.Work, *now.Work.Live
	adjusts := work.Protect != nil || work.Policy != nil
	c := &call{
		kind: providers.Update, token: request.Token, success: Updated, mustWait: follows(now, stack.AfterApply),
		send: func(ctx context.Context) (providers.Operation, error) { return j.provider.Update(ctx, live, request) },
	}
	declined := false
	if work.Send && work.Preview {
		switch set, err := j.preview(ctx, now, request); {
		case errors.Is(err, providers.ErrNoChanges):
			declined = true
		case err != nil:
			return err
		default:
			c.send = func(ctx context.Context) (providers.Operation, error) {
				return j.provider.Execute(ctx, live, set, request)
			}
			defer j.discardUnlessSent(ctx, set, &c.sent)
		}
	}
	if declined && !adjusts {
		return j.decline(ctx, now)
	}
	if err := j.beforeApply(ctx, now); err != nil {
		return err
	}
	if err := j.checkIfDelayed(ctx, now); err != nil {
		return err
	}

	sends, policyWaits := work.Send && !declined, false
	var err error
	if adjusts {
		if policyWaits, err = j.adjust(ctx, now, sends); err != nil {
			return err
		}
	}
	if sends {
		c.mustWait = c.mustWait || policyWaits
		err := j.operate(ctx, now, c)
		if declined = errors.Is(err, providers.ErrNoChanges); err != nil && !declined {
			return err
		}
	}
	if policyWaits {
		err = j.provider.SetPolicy(ctx, live.ID, *work.Policy)
	}
	if declined && err == nil {
		err = j.decline(ctx, now)
	}
	if err != nil || !adjusts || j.result.Result == Launched {
		return err
	}
	j.result.Result = Updated
	return j.commit(j.Planner.Adjusted(ctx, now.ID, work.Protect, work.Policy), nil)
}

// adjust sets the policy and the protection. The new policy may be what allows or
// forbids the update, so it goes first. But AWS refuses one that names a resource
// yet to be added, and that one waits for the update, if one follows.
func (j *job) adjust(ctx context.Context, now *planner.Stack, updateFollows bool) (policyWaits bool, err error) {
	// No intent covers these calls, and the next plan may find nothing to do.
	if err := j.owe(ctx, now); err != nil {
		return false, err
	}
	work := now.Work
	if work.Policy != nil {
		switch err := j.provider.SetPolicy(ctx, work.Live.ID, *work.Policy); {
		case err == nil:
			j.done = "its stack policy was set"
		case errors.Is(err, providers.ErrInvalid) && updateFollows:
			policyWaits = true
		default:
			return false, err
		}
	}
	if work.Protect != nil {
		if err := j.provider.SetProtection(ctx, work.Live.ID, *work.Protect); err != nil {
			return false, err
		}
		j.done = "its termination protection was set"
	}
	return policyWaits, nil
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
