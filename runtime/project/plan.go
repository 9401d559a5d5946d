package project

import (
	"context"
	"errors"
	"fmt"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/runtime/executor"
)

// Selection says what a plan or an apply covers.
type Selection = planner.Selection

// Removal says what a destroy covers.
type Removal struct {
	// Stacks are ids or globs; none means all in the config.
	Stacks         []string
	WithDependents bool
	// Retain holds STACK.Resource addresses, for stacks in DELETE_FAILED.
	Retain []string
	// FromState takes the named stacks from state, without running the config.
	FromState bool
}

func (r Removal) plan(ctx context.Context, p *planner.Planner) (*planner.Plan, error) {
	plan, err := p.Destroy(ctx, planner.Removal{Stacks: r.Stacks, WithDependents: r.WithDependents, Retain: r.Retain})
	if err == nil && r.FromState { // with no config, every other stack would pass for an orphan
		plan.Stacks = plan.Stacks[:len(plan.Stacks)-plan.Count(planner.Orphan)]
	}
	return plan, err
}

func (r Removal) open(ctx context.Context, p *Project) (*session, error) {
	if r.FromState {
		if len(r.Stacks) == 0 {
			return nil, errors.New("--from-state needs the stacks named, since no config says which are meant; '*' names them all")
		}
		store, err := p.store(nil)
		return &session{Project: p, store: store}, err
	}
	if _, err := p.config(ctx); err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w\nto destroy stacks without running the config, name them and pass --from-state", err)
	}
	return p.open(ctx)
}

// PlanOptions say what to plan.
type PlanOptions struct {
	Selection
	// Destroy, if set, plans that and not an apply.
	Destroy *Removal
	// NoRefresh answers from state, with no network.
	NoRefresh bool
	// Verify asks AWS for its verdict too.
	Verify bool
	// Out is a file to save the plan in.
	Out string
}

// Plan says what Apply or Destroy would do. Blocked stacks are part of the plan,
// not an error: the plan's Err gives them. It may return both a plan and an error.
func (p *Project) Plan(ctx context.Context, options PlanOptions) (plan *planner.Plan, err error) {
	defer p.hide(&err)
	switch {
	case options.NoRefresh && (options.Verify || options.Out != ""):
		return nil, errors.New("a plan from state alone can be neither verified nor saved; drop --no-refresh")
	case options.Out == "-":
		return nil, errors.New("--out takes a file's name; for the plan on stdout, use --format json")
	case options.Destroy != nil && (options.Verify || options.Out != ""):
		return nil, errors.New("a plan to destroy can be neither verified nor saved; `kloi destroy` shows it and asks")
	}
	open := p.open
	makePlan := func(ctx context.Context, from *planner.Planner) (*planner.Plan, error) {
		return from.Apply(ctx, options.Selection)
	}
	if removal := options.Destroy; removal != nil {
		open, makePlan = func(ctx context.Context) (*session, error) { return removal.open(ctx, p) }, removal.plan
	}
	s, err := open(ctx)
	if err != nil {
		return nil, err
	}
	if options.NoRefresh {
		return s.planFromState(ctx, makePlan, options.AllowDataLoss)
	}
	chosen, err := s.reading(ctx)
	if err != nil {
		return nil, err
	}
	e := &executor.Executor{Planner: chosen, Provider: p.pool.Provider} // with no ledger, it records nothing
	if plan, err = settledPlan(ctx, e, makePlan, chosen.Ended); err != nil {
		return nil, err
	}
	if options.Verify {
		err = e.Verify(ctx, plan)
	}
	if err = errors.Join(err, chosen.CheckConsents(plan, options.AllowDataLoss)); err != nil || options.Out == "" {
		return plan, err
	}
	return plan, p.save(options, chosen, plan)
}

func (s *session) planFromState(ctx context.Context, makePlan planFunc, consents []string) (*planner.Plan, error) {
	records, err := s.store.ReadCached()
	if err != nil {
		return nil, err
	}
	offline := planner.New(s.inputs(records))
	plan, err := makePlan(ctx, offline)
	if err != nil {
		return nil, err
	}
	return plan, offline.CheckConsents(plan, consents)
}
