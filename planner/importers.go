package planner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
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
		if shown[n.key.Name] = live.hollow(); live.hollow() || n.external() {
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

// pagesOfAll is how many calls list the 2,000 stacks that AWS allows by default.
const pagesOfAll = 20

// listAllFor completes the listing of each region from which many exports go,
// since only a whole one can spare the call for each export's importers.
func listAllFor(ctx context.Context, nodes []*node) {
	going := map[*region]int{}
	for _, n := range nodes {
		if live := n.live.Load(); live != nil {
			for _, output := range live.Outputs {
				if output.Export != "" {
					going[n.region]++
				}
			}
		}
	}
	for in, exports := range going {
		if exports <= pagesOfAll || in.complete {
			continue
		}
		all, err := in.reader.AllStacks(ctx) // without it, the importers are listed
		strangers := providers.Listing{Stacks: map[string]providers.Stack{}, Complete: err == nil}
		for _, live := range all {
			if in.node(live.Name) == nil {
				strangers.Stacks[live.Name] = live
			}
		}
		in.learn(strangers)
	}
}

// keeps reports whether the stack's use of an export may outlast this run, and
// whether it certainly does.
func (n *node) keeps(export string) (may, certainly bool) {
	d := n.draft.Load()
	switch {
	case n.selected && d == nil: // it is to be deleted
		return false, false
	case !n.selected || d.err != nil || !d.plan.Work.Send:
		return true, true
	}
	for _, link := range d.evaluated.Links {
		if link.Kind == template.ImportSymbol && link.Name.CouldBe(export) {
			may, certainly = true, certainly || link.Name.Known() && !link.Maybe
		}
	}
	return may || hasOpaqueChild(d.evaluated), certainly
}

// checkInUse blocks a change to an export that other stacks go on importing.
func (p *Planner) checkInUse(ctx context.Context, n *node, plan *Stack, export, verb string, certain bool) []handover {
	importers, err := p.importers(ctx, n, export)
	if err != nil && !errors.Is(err, errOffline) {
		plan.warn("the stacks outside the config that import %s could not be listed: %v", export, err)
	}
	var order []handover
	var staying, unsure []string
	for _, name := range importers {
		importer := n.region.node(name)
		if importer == nil {
			staying = append(staying, p.nameUnread(n.region, name))
			continue
		}
		may, certainly := importer.keeps(export)
		if certainly {
			staying = append(staying, importer.id)
			continue
		} else if may {
			unsure = append(unsure, importer.id)
		}
		if importer != n && (certain || !may) {
			order = append(order, exportHandover(n, importer, "it must first stop importing "+export, export, certain))
		}
	}
	if len(staying) == 0 {
		staying, certain = unsure, false
	}
	if len(staying) > 0 {
		imports := "import"
		if len(staying) == 1 {
			imports += "s"
		}
		plan.foresee(certain, "export %s %s, and AWS refuses that while %s %s it; drop the import first, or export the new value under another name",
			export, verb, list(staying), imports)
	}
	return order
}

// nameUnread names a live stack that this run has not read.
func (p *Planner) nameUnread(in *region, name string) string {
	for _, n := range p.managed() {
		if n.region == nil && n.key.Name == name && n.key.Region == in.region {
			return n.id + " (not selected)"
		}
	}
	return name + notInConfig
}
