package planner

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/kloi/kloi/graph"
	"github.com/kloi/kloi/providers"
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
	// AllowDataLoss holds the STACK.Resource addresses whose data may go. It does
	// not alter the plan, only whether it is permitted.
	AllowDataLoss []string `json:"allow_data_loss,omitempty"`
}

// prepareApply selects and reads the stacks, and returns those to be drafted:
// the selected ones, all that they need, and their direct dependants.
func (p *Planner) prepareApply(ctx context.Context, selection Selection) ([]*node, error) {
	p.resubmit, p.reads = selection.Resubmit, &reads{}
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
		offline, err := p.sketch(ctx, selected, selection.WithDeps)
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
	var parsing sync.WaitGroup
	defer parsing.Wait()
	parsing.Go(func() { p.parseRemembered(ctx, drafted) })
	if err := p.refreshWithOrphans(ctx, read, selected); err != nil {
		return nil, err
	}
	pruned, err := match(selection.Prune, p.orphans, "orphan")
	for _, n := range pruned {
		n.selected = true
	}
	p.readAhead(ctx, drafted)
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
// To take needs along it must know them all, so it then reads the templates in S3
// of the targets that the run reaches anyway.
func (p *Planner) sketch(ctx context.Context, selected []*node, withDeps bool) (*Planner, error) {
	reached := map[providers.Target]bool{}
	reach := func(nodes []*node) (grew bool) {
		for _, n := range nodes {
			if withDeps && n.managed() && !reached[n.target] {
				reached[n.target], grew = true, true
			}
		}
		return grew
	}
	for reach(selected); ; {
		offline := newPlanner(Inputs{Stacks: p.Stacks, Records: p.Records, Secrets: p.Secrets}, p.shared)
		offline.sketching = true
		offline.Templates = func(target providers.Target) TemplateReader {
			if reached[target] {
				return p.templateReader(target)
			}
			return offline.Reader(target)
		}
		if _, err := offline.Graph(ctx); offline.edges == nil {
			return nil, err
		}
		if !reach(p.nodesOf(offline.certainNeeds(selected))) {
			return offline, ctx.Err()
		}
	}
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
			notes = append(notes, Note{n.id, "could not be planned: " + p.Secrets.Redact(d.err.Error())})
		case len(changing) > 0 && d.plan.Action != Unchanged:
			notes = append(notes, Note{n.id, fmt.Sprintf("is left stale: it uses what changes in %s; apply it afterwards", changing[0].To)})
		case upstream[n.id] && d.plan.Action != Unchanged:
			notes = append(notes, Note{n.id, fmt.Sprintf("is pending upstream (%s); --with-deps takes it along", d.plan.Action)})
		case upstream[n.id] && d.plan.Pending():
			notes = append(notes, Note{n.id, "is pending upstream (its after_apply hook has yet to succeed); --with-deps takes it along"})
		}
	}
	return notes
}

// parseRemembered uses the wait for the listing to parse the templates that it
// will most likely confirm.
func (p *Planner) parseRemembered(ctx context.Context, nodes []*node) {
	wanted := map[string]bool{}
	for _, n := range nodes {
		wanted[n.id] = true
	}
	for _, record := range p.Records {
		if wanted[record.ID] && record.Deployment != nil && ctx.Err() == nil {
			_, _ = p.parse(record.Deployment.Template) // its error is kept for whoever needs the template
		}
	}
}
