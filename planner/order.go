package planner

import (
	"github.com/kloi/kloi/graph"
)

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
		if order.Reach(h.To)[h.From] {
			stacks[h.From].foresee(!h.possible, "%s", h.stuck)
			continue
		}
		firm = append(firm, h.edge)
		order.Need(h.From, h.To, h.Reason)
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
		made := producer.offers[wanted]
		_, had := producer.deployed.exports[wanted.name]
		stays := made != nil && (had || wanted.kind != exportSupply) && (made.same || consumer.draft.Load().holdsStill(wanted, made))
		if wanted.kind == stackSupply {
			stays = producer.plan.Action == Unchanged
		}
		if !stays {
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
			p.redact(s)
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
