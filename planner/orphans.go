package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

// refreshWithOrphans reads the given stacks and every orphan. It fails if one
// of the vital ones cannot be read.
func (p *Planner) refreshWithOrphans(ctx context.Context, nodes, vital []*node) error {
	if p.orphansFound {
		p.refresh(ctx, nodes)
		return readErrors(vital)
	}
	p.orphansFound = true

	// Most orphans are plain from their names, and can share the first listing.
	named := map[state.Key][]*node{}
	for _, n := range p.configured() {
		anyAccount := state.Key{Region: n.key.Region, Name: n.key.Name}
		named[anyAccount] = append(named[anyAccount], n)
	}
	namesakes := func(key state.Key) []*node { return named[state.Key{Region: key.Region, Name: key.Name}] }
	p.addOrphans(func(key state.Key) bool { return len(namesakes(key)) == 0 })
	p.refresh(ctx, slices.Concat(nodes, p.orphans))
	if err := errors.Join(readErrors(vital), p.checkDistinct(nodes)); err != nil {
		return err
	}
	p.addOrphans(func(key state.Key) bool {
		return len(namesakes(key)) > 0 && !slices.ContainsFunc(namesakes(key), func(n *node) bool { return n.region == nil || n.key == key })
	})
	p.refresh(ctx, p.orphans)

	// What another workspace has taken over is no longer ours to list or delete.
	var errs []error
	p.orphans = slices.DeleteFunc(p.orphans, func(n *node) bool {
		holder, err := p.heldBy(ctx, n)
		if errs = append(errs, err); holder.Workspace != "" {
			p.disowned = append(p.disowned, n.key)
		}
		return holder.Workspace != ""
	})
	return cmp.Or(errs...)
}

func (p *Planner) addOrphans(isOrphan func(state.Key) bool) {
	keys := filter(slices.Collect(maps.Keys(p.Records)), isOrphan)
	slices.SortFunc(keys, func(a, b state.Key) int { return cmp.Compare(a.String(), b.String()) })
	// An id that two records share goes to neither, so that nobody deletes the wrong one.
	wanted := map[string]int{}
	idsFor := func(key state.Key) []string {
		return slices.Compact([]string{p.Records[key].ID, key.Name, key.Name + "@" + key.Region, key.Name + "@" + key.Region + "@" + key.Account})
	}
	for _, key := range keys {
		for _, id := range idsFor(key) {
			wanted[id]++
		}
	}
	for _, key := range keys {
		record, ids := p.Records[key], idsFor(key)
		id := ids[len(ids)-1]
		if at := slices.IndexFunc(ids, func(id string) bool { return wanted[id] == 1 && p.nodes[id] == nil }); at >= 0 {
			id = ids[at]
		}
		n := p.add(id, key.Name, providers.Target{Region: key.Region, Credentials: p.credentialsFor(record), Account: key.Account})
		n.key, n.record = key, record
		p.orphans = append(p.orphans, n)
	}
}

// credentialsFor returns the way to an orphan's account. The recorded one may be
// a teammate's, so the config's is preferred wherever it has one.
func (p *Planner) credentialsFor(record state.Record) stack.Credentials {
	var others []stack.Credentials
	for _, n := range p.managed() {
		if n.target.Credentials == record.Credentials && cmp.Or(n.target.Account, record.Key.Account) == record.Key.Account {
			return record.Credentials
		}
		_, wasThere := p.Records[state.Key{Account: record.Key.Account, Region: n.key.Region, Name: n.key.Name}]
		if account := cmp.Or(n.target.Account, accountOfRole(n.target.Credentials.RoleARN)); account == record.Key.Account || account == "" && wasThere {
			others = append(others, n.target.Credentials)
		}
	}
	return append(others, record.Credentials)[0]
}

// checkOrphan guards against deleting a stack that has moved to another config.
func (p *Planner) checkOrphan(n *node, live *liveStack, s *Stack) error {
	if n.def != nil || p.Neighbours == nil {
		return nil
	}
	neighbours, err := p.Neighbours()
	if file := neighbours[live.ID]; file != "" {
		s.block("another config remembers it too, in %s; if it is that one's now, run `kloi forget %s`, and if that config is gone, delete the file", file, n.id)
	} else if n.record.Intent == nil && !live.Updated.Equal(n.record.Stack.Updated) {
		s.warn("it has been updated since this config last applied it, so something else may manage it now")
	}
	return err
}

// Orphans returns the ids and keys of the orphans that the patterns name.
func (p *Planner) Orphans(ctx context.Context, patterns []string) (map[string]state.Key, error) {
	if err := p.refreshWithOrphans(ctx, p.configured(), nil); err != nil {
		return nil, err
	}
	nodes, err := match(patterns, p.orphans, "orphan")
	keys := map[string]state.Key{}
	for _, n := range nodes {
		keys[n.id] = n.key
	}
	return keys, err
}

// planPruning adds the orphans that are to be deleted to stacks, and returns
// what must come before each: the stacks that used it stop doing so first.
func (p *Planner) planPruning(ctx context.Context, stacks map[string]*Stack) ([]handover, error) {
	pruned := filter(p.orphans, func(n *node) bool { return n.selected })
	if len(pruned) == 0 {
		return nil, nil
	}
	removals, err := p.planRemovals(ctx, pruned)
	if err != nil {
		return nil, err
	}
	maps.Copy(stacks, removals)
	var order []handover
	for _, n := range pruned {
		order = append(order, p.checkRemoval(ctx, n, stacks[n.id])...)
	}
	users := p.deployedGraph(ctx).Reverse()
	for _, n := range pruned {
		for _, use := range users.Edges(n.id) {
			switch user := p.nodes[use.To]; {
			case user.selected:
				order = append(order, handover{edge: use, stuck: fmt.Sprintf("%s uses it until that stack is applied, "+
					"yet that cannot happen before this one is gone; take two steps: move %[1]s off it without --prune, then prune it", user.id)})
			case (user.live.Load() != nil || user.unreadable != nil) && n.live.Load() != nil && len(stacks[n.id].Blockers) == 0:
				stacks[n.id].block("the deployed %s still needs it: %s; apply or prune %s too", user.id, use.Reason, user.id)
			}
		}
	}
	return order, nil
}
