package planner

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kloi/kloi/providers"
)

// Sweep says which stacks of a region a cleanup deletes.
type Sweep struct {
	Target  providers.Target
	Pattern *regexp.Regexp
	// CreatedBefore, if not zero, spares the stacks that are younger.
	CreatedBefore time.Time
	// Limit, if not zero, takes only that many of the oldest.
	Limit int
}

// Cleanup plans the delete of the matching stacks, oldest first as far as
// imports allow. One that cannot be deleted is left out, with the reason.
func (p *Planner) Cleanup(ctx context.Context, sweep Sweep) (*Plan, error) {
	candidates, err := p.readSweep(ctx, sweep)
	if err != nil {
		return nil, err
	}
	var notes []Note
	spare := func(n *node, why string) {
		n.selected = false
		notes = append(notes, Note{n.id, "is left alone: " + why})
	}
	var chosen []*node
	for _, n := range candidates {
		if len(chosen) == sweep.Limit && sweep.Limit > 0 {
			break
		}
		live := n.live.Load()
		protected, err := n.protected(ctx, live)
		switch {
		case err != nil:
			return nil, err
		case protected:
			spare(n, "its termination protection is on")
		case live.Status.Busy():
			spare(n, "it is "+string(live.Status))
		default:
			n.selected, chosen = true, append(chosen, n)
		}
	}
	stacks, err := p.planRemovals(ctx, chosen)
	if err != nil {
		return nil, err
	}
	// Sparing one stack can keep an export of another in use.
	var order []edge
	for settled := false; !settled; {
		settled, order = true, nil
		for _, n := range filter(chosen, func(n *node) bool { return n.selected }) {
			for _, h := range p.checkRemoval(ctx, n, stacks[n.id]) {
				order = append(order, h.edge)
			}
			if blockers := stacks[n.id].Blockers; len(blockers) > 0 {
				cause, _, _ := strings.Cut(blockers[0], ";")
				spare(n, strings.ReplaceAll(cause, notInConfig, ""))
				delete(stacks, n.id)
				settled = false
			}
		}
	}
	woven, _ := weave(sortedKeys(stacks), nil, order) // loose edges make no cycle
	plan := p.assemble(woven, stacks)
	slices.SortStableFunc(plan.Stacks, func(a, b *Stack) int {
		return cmp.Or(cmp.Compare(a.Layer, b.Layer), a.Work.Live.Created.Compare(b.Work.Live.Created))
	})
	plan.Unselected = notes
	return plan, ctx.Err()
}

// readSweep returns the top-level stacks that a sweep fits, oldest first.
func (p *Planner) readSweep(ctx context.Context, sweep Sweep) ([]*node, error) {
	reader := p.Reader(sweep.Target)
	account, err := reader.Account(ctx)
	if err != nil {
		return nil, err
	}
	all, err := reader.AllStacks(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b providers.Stack) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
	})
	in := p.regionAt(place{account, sweep.Target.Region}, reader)
	in.learn(providers.Listing{Complete: true})
	var nodes []*node
	for _, live := range all {
		in.update(live.Name, &live)
		if live.ParentID == "" && sweep.Pattern.MatchString(live.Name) && (sweep.CreatedBefore.IsZero() || live.Created.Before(sweep.CreatedBefore)) {
			n := p.add(live.Name, live.Name, sweep.Target)
			n.key.Account, n.region, n.record.Stack = account, in, live
			in.claim(n)
			p.setLive(n, &live)
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}
