package planner

import (
	"context"
	"slices"
	"time"

	"github.com/kloi/kloi/providers"
)

// imports is who imports what in a region, going by the deployed templates.
type imports struct {
	importers map[string][]string
	// unseen is when the last operation began on a stack whose imports no template
	// has shown, and bounded says that there can be no later one.
	unseen  time.Time
	bounded bool
}

// importers returns the names of the top-level stacks that import one of a stack's
// exports. After an error it still returns those that the deployed templates show.
func (p *Planner) importers(ctx context.Context, n *node, export string) ([]string, error) {
	in := n.region
	known := in.knownImports(func() imports { return p.readImports(ctx, in) })
	names := slices.Clone(known.importers[export])
	var err error
	// AWS resolves imports as an operation begins, so a stack that has been left alone
	// since before this one was made has none of its exports. That spares a call for each.
	if !known.bounded || known.unseen.After(n.live.Load().Created.Add(-time.Second)) {
		var listed []string
		if listed, err = in.reader.Importers(ctx, export); err == nil {
			names = nil
		}
		for _, name := range listed {
			names = append(names, in.root(ctx, name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (p *Planner) readImports(ctx context.Context, in *region) imports {
	known, shown := imports{importers: map[string][]string{}}, map[string]bool{}
	for _, n := range in.claimed() {
		live := n.live.Load()
		if shown[n.key.Name] = live.hollow(); live.hollow() || n.def != nil && n.def.External {
			continue
		}
		if d, err := p.deployedOf(ctx, n, live); err == nil {
			shown[n.key.Name] = d.transparent()
			for name := range importsOf(d.evaluated) {
				known.importers[name] = append(known.importers[name], n.key.Name)
			}
		}
	}
	known.unseen, known.bounded = in.lastBegun(shown)
	return known
}

// lastBegun returns when the last operation began on any stack but the given ones
// and those nested in them. It reports false if that cannot be told.
func (r *region) lastBegun(except map[string]bool) (last time.Time, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, live := range r.stacks {
		root := live
		for root.ParentID != "" {
			root = r.stacks[providers.NameInID(root.ParentID)]
		}
		if except[root.Name] {
			continue
		}
		if live.Status.Busy() {
			return last, false
		}
		last = slices.MaxFunc([]time.Time{last, live.Created, live.Updated}, time.Time.Compare)
	}
	return last, r.complete
}
