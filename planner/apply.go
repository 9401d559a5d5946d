package planner

import (
	"context"
	"errors"
	"slices"

	"github.com/kloi/kloi/graph"
)

// Apply plans an apply. Blocked stacks are part of the plan, not an error.
func (p *Planner) Apply(ctx context.Context, selection Selection) (*Plan, error) {
	drafted, err := p.prepareApply(ctx, selection)
	if err != nil {
		return nil, err
	}
	if err := p.draftAll(ctx, drafted); err != nil {
		return nil, err
	}
	selected := filter(drafted, func(n *node) bool { return n.selected })
	var errs []error
	for _, n := range selected {
		errs = append(errs, n.draft.Load().err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	stacks := map[string]*Stack{}
	var handovers []handover
	for _, n := range selected {
		d := n.draft.Load()
		order, err := d.check(ctx)
		stacks[n.id], handovers, errs = d.plan, append(handovers, order...), append(errs, err)
	}
	checkTwinExports(selected)
	pruning, err := p.planPruning(ctx, stacks)
	if err := errors.Join(append(errs, err, ctx.Err())...); err != nil {
		return nil, err
	}
	p.checkLostSSM(ctx, selected, stacks)
	handovers = slices.Concat(handovers, pruning, p.checkNames(ctx, drafted, stacks))
	plan := p.assemble(p.orderOfWork(stacks, handovers), stacks)
	plan.Unselected = p.unselected(drafted)
	return plan, nil
}

// Graph returns what each stack of the config needs, and why.
func (p *Planner) Graph(ctx context.Context) (*graph.Graph[string], error) {
	drafted, err := p.prepareApply(ctx, Selection{})
	if err == nil {
		err = p.draftAll(ctx, drafted)
	}
	if err != nil {
		return nil, err
	}
	var errs []error
	for _, n := range drafted {
		if d := n.draft.Load(); d.evaluated == nil && !errors.Is(d.err, errOffline) { // its imports are not known
			errs = append(errs, d.err)
		}
	}
	return p.edges, errors.Join(errs...)
}

// check foresees the failures that lie between stacks.
func (d *draft) check(ctx context.Context) ([]handover, error) {
	if !d.plan.Work.Send {
		return nil, nil
	}
	d.checkImports(ctx)
	return d.checkExports(ctx), d.checkNeeds()
}

// Unsettled returns the stacks whose operation must be seen to its end before
// the latest plan, or its error, can be relied on.
func (p *Planner) Unsettled() []*Stack {
	matter := map[string]bool{}
	for id, n := range p.nodes {
		if n.selected && p.edges != nil && !p.removing {
			for _, need := range p.edges.Needs(id) {
				matter[need] = true
			}
		}
		if n.selected {
			matter[id] = true
		}
	}
	var stacks []*Stack
	for _, n := range p.nodesOf(matter) {
		stacks = append(stacks, n.newStack())
	}
	return slices.DeleteFunc(stacks, func(s *Stack) bool { return !s.Work.Unsettled() })
}
