package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kloi/kloi/graph"
	"github.com/kloi/kloi/graph/suggest"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

// Removal says what a destroy covers.
type Removal struct {
	// Stacks are ids or globs; none means all in the config, and no orphan.
	Stacks         []string
	WithDependents bool
	// Retain holds the STACK.Resource addresses to leave behind, in stacks whose
	// delete has failed.
	Retain []string
}

// Destroy plans a destroy. It needs no template to render: the edges are those
// of what is deployed.
func (p *Planner) Destroy(ctx context.Context, removal Removal) (*Plan, error) {
	p.removing, p.edges = true, &graph.Graph[string]{}
	if err := p.refreshWithOrphans(ctx, p.managed(), nil); err != nil {
		return nil, err
	}
	all := slices.Concat(p.managed(), p.orphans)
	selected, err := match(removal.Stacks, all, "stack")
	if len(removal.Stacks) == 0 {
		selected = p.managed()
	}
	if err := cmp.Or(err, readErrors(selected), p.loadDeployed(ctx, all)); err != nil {
		return nil, err
	}
	p.edges = p.deployedGraph(ctx)
	users := p.edges.Reverse()
	if removal.WithDependents {
		selected = p.nodesOf(users.Reach(idsOf(selected)...))
	}
	for _, n := range selected {
		n.selected = true
	}
	if err := cmp.Or(readErrors(selected), assignRetained(selected, removal.Retain)); err != nil {
		return nil, err
	}
	stacks, err := p.planRemovals(ctx, selected)
	if err != nil {
		return nil, err
	}
	_ = forEach(selected, func(n *node) error { // each export may cost a call
		s := stacks[n.id]
		if s.Action != Delete {
			return nil
		}
		staying := filter(users.Needs(n.id), func(id string) bool {
			return !p.nodes[id].selected && (p.nodes[id].unreadable != nil || !p.nodes[id].live.Load().hollow())
		})
		if len(staying) > 0 {
			s.block("it is still needed by %s; destroy those first, or pass --with-dependents", list(staying))
		} else {
			p.checkRemoval(ctx, n, s)
		}
		return nil
	})
	return p.assemble(users.Keep(func(id string) bool { return stacks[id] != nil }), stacks), ctx.Err()
}

func assignRetained(selected []*node, addresses []string) error {
	for _, n := range selected {
		n.retain = nil
	}
	var errs []error
	for _, address := range addresses {
		dot := strings.LastIndex(address, ".")
		at := slices.IndexFunc(selected, func(n *node) bool { return dot < 0 && len(selected) == 1 || dot >= 0 && n.id == address[:dot] })
		if at < 0 {
			errs = append(errs, fmt.Errorf("--retain %s names none of the stacks to destroy; write it as STACK.Resource", address))
			continue
		}
		selected[at].retain = append(selected[at].retain, address[dot+1:])
	}
	return errors.Join(errs...)
}

// deployedGraph returns what the stacks need of one another as they are deployed.
func (p *Planner) deployedGraph(ctx context.Context) *graph.Graph[string] {
	nodes := filter(p.nodesNamed(sortedKeys(p.nodes)), func(n *node) bool { return !n.external() })
	byKey, exporters := map[state.Key]*node{}, map[supply]*node{}
	templates := map[*node]*deployed{}
	for _, n := range nodes {
		byKey[n.key] = n
		if live := n.live.Load(); !live.hollow() {
			if d, err := p.deployedOf(ctx, n, live); err == nil {
				templates[n] = d
				for name := range d.exports {
					exporters[supply{exportSupply, n.place(), name}] = n
				}
			}
		}
	}
	var firm, loose []edge
	need := func(edges *[]edge, n, other *node, reason string) {
		if other != nil && other != n && byKey[other.key] == other {
			*edges = append(*edges, edge{From: n.id, To: other.id, Reason: reason})
		}
	}
	for _, n := range nodes {
		if d := templates[n]; d != nil && d.evaluated != nil {
			for _, link := range d.evaluated.Links {
				if s, _ := n.wants(link); s.kind == stackSupply {
					need(&loose, n, byKey[state.Key{Account: s.account, Region: s.region, Name: s.name}], "it reads its output "+link.Output)
				} else {
					need(&firm, n, exporters[s], "it imports "+s.name)
				}
			}
		}
		for _, key := range n.record.Needs {
			need(&loose, n, byKey[key], "it did when it was last applied")
		}
		if n.def != nil && n.record.Stack.ID == "" { // with no memory, the config is the best witness
			for _, e := range writtenEdges(n) {
				need(&loose, n, p.nodes[e.To], e.Reason)
			}
		}
	}
	woven, err := weave(idsOf(nodes), firm, loose)
	if err != nil { // stacks can come to import from one another; AWS then has the last word
		woven, _ = weave(idsOf(nodes), nil, slices.Concat(firm, loose))
	}
	return woven
}

// checkRemoval blocks the delete of a stack whose exports stay in use.
func (p *Planner) checkRemoval(ctx context.Context, n *node, s *Stack) []handover {
	live := n.live.Load()
	if live.hollow() {
		return nil
	}
	d, err := p.deployedOf(ctx, n, live)
	if err != nil {
		return nil // planRemoval has reported it
	}
	var order []handover
	for _, name := range sortedKeys(d.exports) {
		order = append(order, p.checkInUse(ctx, n, s, name, "is removed", true)...)
	}
	return order
}

// checkRetained refuses a --retain that AWS would.
func (n *node) checkRetained(s *Stack) {
	if len(n.retain) > 0 && s.Status != providers.DeleteFailed {
		s.block("--retain works only on a stack in %s, and it is %s; to keep a resource, give it DeletionPolicy: Retain and apply first",
			providers.DeleteFailed, s.Status)
	}
	var ids []string
	for _, resource := range s.Resources {
		ids = append(ids, resource.ID)
	}
	for _, id := range n.retain {
		if !slices.Contains(ids, id) {
			s.block("it has no resource %q to retain%s", id, suggest.Hint(id, ids))
		}
	}
}
