package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kloi/kloi/providers/template"
)

// Survey reads the stacks that the patterns name, or all managed ones and the
// orphans, and plans nothing: each is Unchanged or an Orphan.
func (p *Planner) Survey(ctx context.Context, patterns []string) ([]*Stack, error) {
	// Orphans are looked for only if the config's own stacks do not answer.
	nodes, err := match(patterns, p.configured(), "stack")
	if len(patterns) == 0 || err != nil {
		if err := p.refreshWithOrphans(ctx, p.managed(), nil); err != nil {
			return nil, err
		}
		if nodes, err = match(patterns, slices.Concat(p.configured(), p.orphans), "stack"); len(patterns) == 0 {
			nodes = slices.Concat(p.managed(), filter(p.orphans, func(n *node) bool { return n.live.Load() != nil }))
		}
	}
	if err != nil {
		return nil, err
	}
	p.refresh(ctx, nodes)
	stacks := make([]*Stack, len(nodes))
	for i, n := range nodes {
		if stacks[i] = n.newStack(); n.def == nil {
			stacks[i].Action = Orphan
		}
	}
	return stacks, readErrors(nodes)
}

// Find returns the id of the one stack of the config that a pattern names.
func (p *Planner) Find(pattern string) (string, error) {
	nodes, err := match([]string{pattern}, p.managed(), "stack")
	if err != nil {
		return "", err
	}
	return nodes[0].id, OnlyOne(pattern, idsOf(nodes))
}

// OnlyOne refuses a pattern that names several stacks where one is wanted.
func OnlyOne(pattern string, ids []string) error {
	if len(ids) > 1 {
		return fmt.Errorf("%q matches %s; name one stack", pattern, brief(ids))
	}
	return nil
}

// Output returns one output of a stack that Survey has read. It may be secret.
// With ErrDamaged it still returns what AWS gave.
func (p *Planner) Output(ctx context.Context, id, key string) (template.Value, error) {
	n := p.nodes[id]
	live := n.live.Load()
	if d, err := p.deployedOf(ctx, n, live); err == nil && d.evaluated != nil {
		if output, _ := d.evaluated.Output(key); holdsForeignText(d.evaluated, output.Value) {
			p.refresh(ctx, p.configured()) // it may pass on another stack's secret
		}
	}
	value, err := p.liveOutput(ctx, n, live, key)
	if errors.Is(err, ErrDamaged) && n.managed() {
		// With no memory of the deployed text, the config may still vouch for it.
		if _, planErr := p.Apply(ctx, Selection{Stacks: []string{id}}); planErr == nil {
			return p.liveOutput(ctx, n, live, key)
		}
	}
	return value, err
}

// Fault is a mistake in one stack of the config.
type Fault struct {
	ID  string
	Err error
	// Unchecked says that it is no mistake: the template is out of reach offline.
	Unchecked bool
}

// Faults plans the selected stacks and returns each one's mistakes, or its plan
// if it has none. An error concerns the config as a whole.
func (p *Planner) Faults(ctx context.Context, patterns []string) ([]*Stack, []Fault, error) {
	selected, err := matchOrAll(patterns, p.managed())
	if err != nil {
		return nil, nil, err
	}
	drafted, err := p.prepareApply(ctx, Selection{})
	if err := cmp.Or(err, p.draftAll(ctx, drafted)); err != nil {
		return nil, nil, err
	}
	checkTwinExports(drafted)
	var stacks []*Stack
	var faults []Fault
	for _, n := range selected {
		if d := n.draft.Load(); d.err != nil {
			faults = append(faults, Fault{n.id, d.err, errors.Is(d.err, errOffline)})
		} else {
			stacks = append(stacks, d.plan)
		}
	}
	return stacks, faults, nil
}
