package project

import (
	"context"
	"errors"
	"os/exec"
	"slices"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/runtime/config"
	"github.com/kloi/kloi/runtime/executor"
	"github.com/kloi/kloi/state"
)

type planFunc func(context.Context, *planner.Planner) (*planner.Plan, error)

// task is a plan to make and carry out.
type task struct {
	Run
	command  string
	plan     planFunc
	consents []string
	// deletes says that approval is itself the consent to lose data.
	deletes bool
	dryRun  bool
	// exact says that the plan was saved, and covers no later change to a stack.
	exact bool
}

func (s *session) carryOut(ctx context.Context, t task) (report *executor.Report, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	e := &executor.Executor{OnEvent: t.OnEvent, Simulated: s.options.Local}
	var records map[state.Key]state.Record
	if s.store != nil {
		var lock *state.Lock
		if lock, err = s.store.Lock(ctx, t.command, s.options.LockTimeout); err != nil {
			return nil, err
		}
		defer func() {
			if releaseErr := lock.Release(ctx); releaseErr != nil {
				err = errors.Join(err, releaseErr)
			}
		}()
		go stopIfLost(ctx, lock, stop)
		records, e.Ledger = lock.Records(), lock
	}
	if e.Planner, err = s.planner(records); err != nil {
		return nil, err
	}
	if e.Provider = s.pool.Provider; !s.options.Local {
		e.Shell = s.shell
	}

	plan, err := settledPlan(ctx, e, t.plan, e.Planner.Unsettled)
	if err != nil {
		return nil, err
	}
	if t.Show != nil {
		t.Show(plan)
	}
	if err := plan.Err(); err != nil || t.dryRun {
		return nil, err
	}
	if err := e.Planner.CheckConsents(plan, t.consents); err != nil {
		return nil, err
	}
	consent, err := t.consent(plan)
	if err != nil {
		return nil, err
	}
	if err := e.Commit(e.Planner.Begin(ctx, plan, t.consents), nil); err != nil {
		return nil, err
	}
	report = e.Run(ctx, plan, executor.Options{Consent: consent, Parallel: t.Parallel, Layered: t.Layered, NoWait: t.NoWait, Exact: t.exact})
	if !report.Succeeded() {
		return report, ErrIncomplete
	}
	return report, e.Commit(e.Planner.Conclude())
}

func stopIfLost(ctx context.Context, lock *state.Lock, stop context.CancelCauseFunc) {
	select {
	case <-lock.Lost():
		stop(errors.New("the lock on the shared state was lost"))
	case <-ctx.Done():
	}
}

func (s *session) shell(ctx context.Context, line string) *exec.Cmd {
	cmd := config.Shell(ctx, line)
	cmd.Dir = s.location.Dir
	return cmd
}

// settledPlan plans once the operations on the open stacks are seen to their end,
// so that what is shown and approved is not a guess.
func settledPlan(ctx context.Context, e *executor.Executor, makePlan planFunc, open func() []*planner.Stack) (*planner.Plan, error) {
	for {
		plan, err := makePlan(ctx, e.Planner)
		unsettled := open()
		if len(unsettled) == 0 || ctx.Err() != nil {
			return plan, err
		}
		if err := e.Settle(ctx, unsettled); err != nil {
			return nil, err
		}
	}
}

// consent gathers what the user allows, and refuses a plan that goes beyond it.
func (t task) consent(plan *planner.Plan) (planner.Consent, error) {
	consent := planner.Consent{DataLoss: slices.Clone(t.consents)}
	if t.deletes {
		for _, loss := range plan.Losses() {
			consent.DataLoss = append(consent.DataLoss, loss.Address)
		}
	}
	if t.Approve != nil && plan.Pending() {
		approval, err := t.Approve(plan, plan.Unconsented(consent.DataLoss))
		if err != nil {
			return consent, err
		}
		consent.OnlyAdditions, consent.DataLoss = approval.OnlyAdditions, append(consent.DataLoss, approval.AllowDataLoss...)
	}
	return consent, plan.Permit(consent)
}
