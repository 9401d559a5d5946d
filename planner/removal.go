package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

func (p *Planner) planRemovals(ctx context.Context, nodes []*node) (map[string]*Stack, error) {
	listAllFor(ctx, nodes)
	var mu sync.Mutex
	stacks := map[string]*Stack{}
	return stacks, forEach(nodes, func(n *node) error {
		s, err := p.planRemoval(ctx, n)
		mu.Lock()
		defer mu.Unlock()
		stacks[n.id] = s
		return err
	})
}

// planRemoval plans the delete of one stack.
func (p *Planner) planRemoval(ctx context.Context, n *node) (*Stack, error) {
	s, live := n.newStack(), n.live.Load()
	if live == nil {
		if n.def != nil && n.record.LastOutputs != nil {
			s.Hooks = hooksAt(n.def.Hooks, stack.AfterDelete)
		}
		return s, nil
	}
	s.Action = Delete
	if n.def != nil {
		s.Hooks = hooksAt(n.def.Hooks, stack.BeforeDelete, stack.AfterDelete)
	}
	protected, err := n.protected(ctx, live)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", n.id, err)
	}
	switch {
	case live.ParentID != "":
		s.block("it is nested in the stack %s; remove it from that stack's template", providers.NameInID(live.ParentID))
	case protected:
		s.block("its termination protection is on; set termination_protection = False and apply, or turn it off in AWS, then try again")
	case live.Status.Busy():
		s.warn("it is %s; kloi waits for that to end, then plans again", live.Status)
	}
	if holder, err := p.heldBy(ctx, n); err != nil {
		return nil, err
	} else if holder.Workspace != "" {
		s.block("workspace %q holds the stack %s; destroy it there, or take it over with `kloi apply %s --adopt %s`",
			holder.Workspace, n.key.Name, n.id, n.id)
	}
	if err := p.checkOrphan(n, live, s); err != nil {
		return nil, err
	}
	if live.Status != providers.ReviewInProgress {
		if err := p.listGoing(ctx, n, live, s); err != nil {
			return nil, fmt.Errorf("%s: %w", n.id, err)
		}
	}
	if n.def != nil && !n.knows(live) && len(s.Blockers) == 0 {
		p.checkStranger(n, s)
	}
	n.checkRetained(s)
	return s, nil
}

// checkStranger guards the data of a stack that may only share the config's name.
// It is the one case in which a destroy looks at a template, if that renders.
func (p *Planner) checkStranger(n *node, s *Stack) {
	s.warn("the state file does not know it; it is taken for this config's by its name")
	if len(lossesOf(s.ID, s.Resources)) == 0 {
		return
	}
	source, err := n.def.Template()
	parsed, parseErr := p.parse(source.Text)
	if err != nil || parseErr != nil || len(parsed.Transforms) > 0 {
		return
	}
	if !slices.ContainsFunc(s.Resources, func(r Resource) bool { return parsed.Root.Get("Resources").Get(r.ID) != nil }) {
		s.block("it holds data and shares no resource with %s, so it may be someone else's; if it is yours, delete it with `kloi cleanup '^%s$' --region %s`",
			source.Name, n.key.Name, n.key.Region)
	}
}

// listGoing lists the resources that a delete takes with it. The service has
// the last word on which there are, and the template on their policies.
func (p *Planner) listGoing(ctx context.Context, n *node, live *liveStack, s *Stack) error {
	d, err := p.deployedOf(ctx, n, live)
	if err != nil {
		return err
	}
	var written []Resource
	if d.evaluated != nil {
		for _, change := range template.Compare(d.evaluated, nil, template.CompareOptions{Stack: n.id}).Resources {
			written = append(written, newResource(change))
		}
	}
	// Where the template is whole and names nothing that holds data, the service
	// could add nothing that matters, and would cost a call a stack.
	if live.Status.Healthy() && d.transparent() && !slices.ContainsFunc(written, func(r Resource) bool {
		return r.Possible || r.Type == template.NestedStackType || holdsData(r.Type)
	}) {
		s.Resources = append(s.Resources, written...)
		return nil
	}
	kept := map[string]bool{}
	for _, resource := range written {
		kept[resource.ID] = resource.Kept
	}
	for _, id := range n.retain {
		kept[id] = true
	}
	var visit func(stackID, prefix string) error
	visit = func(stackID, prefix string) error {
		resources, err := live.resourcesOf(ctx, n, stackID)
		for _, resource := range resources {
			if resource.Status == providers.DeleteComplete || resource.Status == providers.DeleteSkipped {
				continue
			}
			going := Resource{ID: prefix + resource.ID, Type: resource.Type, Action: template.Remove}
			going.weigh(holdsData(resource.Type) && resource.PhysicalID != "", kept[going.ID])
			s.Resources = append(s.Resources, going)
			if resource.Type == template.NestedStackType && resource.PhysicalID != "" && !going.Kept {
				if childErr := visit(resource.PhysicalID, going.ID+"."); !errors.Is(childErr, providers.ErrNotFound) {
					err = errors.Join(err, childErr)
				}
			}
		}
		return err
	}
	if err = visit(live.ID, ""); errors.Is(err, errOffline) {
		s.Resources, err = append(s.Resources, written...), nil
	}
	return err
}
