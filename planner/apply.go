package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kloi/kloi/graph"
)

// Selection says what an apply covers. Every name is an id or a glob.
type Selection struct {
	// Stacks are those to apply; none means all.
	Stacks   []string `json:"stacks,omitempty"`
	WithDeps bool     `json:"with_deps,omitempty"`
	// Prune names the orphans to delete.
	Prune []string `json:"prune,omitempty"`
	// Adopt names live stacks to take over although they look like someone else's.
	Adopt []string `json:"adopt,omitempty"`
	// Resubmit sends unchanged stacks too.
	Resubmit bool `json:"resubmit,omitempty"`
}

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
	plan := p.assemble(p.orderOfWork(stacks, append(handovers, pruning...)), stacks)
	plan.Unselected = p.unselected(drafted)
	return plan, nil
}

// prepareApply selects and reads the stacks, and returns those to be drafted:
// the selected ones, all that they need, and their direct dependants.
func (p *Planner) prepareApply(ctx context.Context, selection Selection) ([]*node, error) {
	p.resubmit = selection.Resubmit
	drafted := p.managed()
	selected, err := matchOrAll(selection.Stacks, drafted)
	adopted, adoptErr := match(selection.Adopt, drafted, "stack")
	if err := errors.Join(err, adoptErr); err != nil {
		return nil, err
	}
	for _, n := range adopted {
		n.adoptable = true
	}
	read := p.configured()
	if len(selected) < len(drafted) {
		offline, err := p.sketch(ctx)
		if err != nil {
			return nil, err
		}
		sketch := offline.edges
		scope := sketch.Reach(idsOf(selected)...)
		if selection.WithDeps {
			selected = filter(p.nodesOf(offline.certainNeeds(selected)), (*node).managed)
		}
		for _, n := range selected {
			for _, id := range sketch.Dependants(n.id) {
				scope[id] = true
			}
		}
		drafted = filter(p.nodesOf(scope), (*node).managed)
		for _, n := range drafted {
			for _, id := range sketch.Needs(n.id) {
				scope[id] = true
			}
		}
		if len(selection.Prune) == 0 { // any stack may be using an orphan
			read = p.nodesOf(scope)
		}
	}
	for _, n := range selected {
		n.selected = true
	}
	if err := p.refreshWithOrphans(ctx, read, selected); err != nil {
		return nil, err
	}
	pruned, err := match(selection.Prune, p.orphans, "orphan")
	for _, n := range pruned {
		n.selected = true
	}
	// Read together, deployed templates cost one round trip and not one a layer.
	// An error comes again when the stack is drafted.
	_ = p.loadDeployed(ctx, drafted)
	return drafted, errors.Join(err, readErrors(pruned))
}

func (p *Planner) loadDeployed(ctx context.Context, nodes []*node) error {
	return forEach(nodes, func(n *node) (err error) {
		if live := n.live.Load(); !live.hollow() {
			_, err = p.deployedOf(ctx, n, live)
		}
		return err
	})
}

// sketch finds the whole config's edges with no network, so that a run on a few
// stacks need not read the rest. Stacks with mistakes keep their written edges.
func (p *Planner) sketch(ctx context.Context) (*Planner, error) {
	offline := newPlanner(Inputs{Stacks: p.Stacks, Records: p.Records, Secrets: p.Secrets}, p.shared)
	offline.sketching = true
	_, err := offline.Graph(ctx)
	if offline.edges == nil {
		return nil, err
	}
	return offline, ctx.Err()
}

// certainNeeds returns the stacks and all that they need, guesses aside.
func (p *Planner) certainNeeds(nodes []*node) map[string]bool {
	certain := &graph.Graph[string]{}
	for _, id := range p.edges.Nodes() {
		for _, e := range filter(p.edges.Edges(id), func(e edge) bool { return !p.guessed[e] }) {
			certain.Need(e.From, e.To, e.Reason)
		}
	}
	return certain.Reach(idsOf(nodes)...)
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

// orderOfWork returns the graph that the executor walks. A handover can turn an
// edge round, if the stack that then goes first takes nothing new over it.
func (p *Planner) orderOfWork(stacks map[string]*Stack, handovers []handover) *graph.Graph[string] {
	ids := sortedKeys(stacks)
	needs := p.edges.Keep(func(id string) bool { return stacks[id] != nil })
	if len(handovers) == 0 {
		needs.Add(ids...)
		return needs
	}
	order := &graph.Graph[string]{}
	order.Add(ids...)
	var firm, loose []edge
	for _, id := range ids {
		for _, e := range needs.Edges(id) {
			if p.carriesNews(e) {
				firm = append(firm, e)
				order.Need(e.From, e.To, e.Reason)
			} else {
				loose = append(loose, e)
			}
		}
	}
	for _, h := range handovers {
		switch cyclic := order.Reach(h.To)[h.From]; {
		case cyclic && h.export == "":
			stacks[h.From].block("%s uses it until that stack is applied, yet that cannot happen before this one is gone; "+
				"take two steps: move %s off it without --prune, then prune it", h.To, h.To)
		case cyclic:
			stacks[h.From].block("%s must let go of the export %s before this stack is applied, yet needs something new from it first; "+
				"take two steps: apply once with that export left as it is, then change it and apply again", h.To, h.export)
		default:
			firm = append(firm, h.edge)
			order.Need(h.From, h.To, h.Reason)
		}
	}
	woven, _ := weave(ids, firm, loose) // each firm edge was tested against a cycle
	return woven
}

// carriesNews reports whether a stack takes anything over an edge that is not
// there already.
func (p *Planner) carriesNews(e edge) bool {
	consumer, producer := p.nodes[e.From], p.nodes[e.To].draft.Load()
	if producer.deployed == nil {
		return true
	}
	fresh := func(output string) bool { return producer.outputs[output] == nil || !producer.outputs[output].same }
	for _, use := range consumer.def.References() {
		if use.Stack == e.To && fresh(use.Output) {
			return true
		}
	}
	for wanted, source := range consumer.sources {
		if source.id != e.To {
			continue
		}
		if wanted.kind == stackSupply && producer.plan.Action != Unchanged || wanted.kind != stackSupply && (producer.offers[wanted] == nil || !producer.offers[wanted].same) {
			return true
		}
		if wanted.kind == exportSupply && !producer.deployed.exports[wanted.name] {
			return true
		}
	}
	return false
}

// assemble lays the stacks out in the order of work, and adds the orphans that stay.
func (p *Planner) assemble(order *graph.Graph[string], stacks map[string]*Stack) *Plan {
	plan := &Plan{Format: Format, Workspace: p.Workspace, Stacks: []*Stack{}}
	layers, _ := order.Layers() // weave has ruled out cycles
	for depth, layer := range layers {
		for _, id := range layer {
			s := stacks[id]
			s.Layer, s.DependsOn = depth, append(s.DependsOn, order.Needs(id)...)
			if len(s.Blockers) > 0 {
				s.Action, s.Hooks, s.Adopted = Blocked, nil, false
			}
			for i, hook := range s.Hooks { // those that run come from Again
				s.Hooks[i].Line = p.Secrets.Redact(hook.Line)
			}
			plan.Stacks = append(plan.Stacks, s)
		}
	}
	for _, n := range p.orphans {
		if !n.selected && (n.unreadable != nil || n.live.Load() != nil) {
			s := n.newStack()
			if s.Action = Orphan; n.unreadable != nil {
				s.warn("it cannot be read: %v", n.unreadable)
			}
			plan.Stacks = append(plan.Stacks, s)
		}
	}
	return plan
}

// unselected names the stacks that are pending upstream or left stale downstream.
func (p *Planner) unselected(drafted []*node) []Note {
	var notes []Note
	upstream := p.edges.Reach(idsOf(filter(drafted, func(n *node) bool { return n.selected }))...)
	for _, n := range drafted {
		d := n.draft.Load()
		if n.selected {
			continue
		}
		changing := filter(p.edges.Edges(n.id), func(e edge) bool {
			return p.nodes[e.To].selected && d.deployed != nil && p.carriesNews(e)
		})
		switch {
		case d.err != nil:
			notes = append(notes, Note{n.id, fmt.Sprintf("could not be planned: %v", d.err)})
		case len(changing) > 0 && d.plan.Action != Unchanged:
			notes = append(notes, Note{n.id, fmt.Sprintf("is left stale: it uses what changes in %s; apply it afterwards", changing[0].To)})
		case upstream[n.id] && d.plan.Action != Unchanged:
			notes = append(notes, Note{n.id, fmt.Sprintf("is pending upstream (%s); --with-deps takes it along", d.plan.Action)})
		}
	}
	return notes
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
