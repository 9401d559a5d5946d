package planner

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kloi/kloi/providers"
)

// place is an account and a region: the reach of a stack name or an export.
type place struct{ account, region string }

// region is what is known of one place, beyond the stacks that are planned.
type region struct {
	place
	reader providers.Reader

	mu sync.Mutex
	// stacks is every live stack by name if complete, and otherwise some.
	stacks   map[string]providers.Stack
	complete bool
	nodes    map[string]*node
	// exports holds those of the stacks among them that are top-level or have a node.
	exports map[string]providers.Export
	// others is replaced whenever nested stacks may have changed.
	others *others

	// imports is replaced whenever a stack changes.
	imports *memo[struct{}, imports]

	// relisting is held while the stacks are listed again during a run.
	relisting chan struct{}
	relisted  map[providers.Target]datedListing
}

// others is what is read on demand of the stacks that are not planned.
type others struct {
	// relist says that the region's nested stacks are no longer as they were listed.
	relist  bool
	exports memo[struct{}, map[string]providers.Export]
	stacks  memo[string, *node]
}

type datedListing struct {
	providers.Listing
	at time.Time
}

func (p *Planner) regionAt(at place, reader providers.Reader) *region {
	found, _ := p.regions.get(at, func() (*region, error) {
		return &region{
			place: at, reader: reader, stacks: map[string]providers.Stack{}, nodes: map[string]*node{},
			exports: map[string]providers.Export{}, others: &others{}, imports: &memo[struct{}, imports]{},
			relisting: make(chan struct{}, 1), relisted: map[providers.Target]datedListing{},
		}, nil
	})
	return found
}

func (r *region) learn(listing providers.Listing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, live := range listing.Stacks {
		r.put(name, &live)
	}
	r.complete = r.complete || listing.Complete
}

func (r *region) claim(n *node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if other := r.nodes[n.key.Name]; other == nil || !other.managed() {
		r.nodes[n.key.Name] = n
	}
}

// update records that a stack is now as given, or gone.
func (r *region) update(name string, now *providers.Stack) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.put(name, now)
	r.imports = &memo[struct{}, imports]{}
}

func (r *region) put(name string, now *providers.Stack) {
	old := r.stacks[name]
	for _, output := range old.Outputs {
		if r.exports[output.Export].StackID == old.ID {
			delete(r.exports, output.Export)
		}
	}
	delete(r.stacks, name)
	if now == nil {
		return
	}
	if r.stacks[name] = *now; now.ParentID == "" || r.nodes[name] != nil {
		addExports(r.exports, *now)
	}
}

func addExports(to map[string]providers.Export, of providers.Stack) {
	for _, output := range of.Outputs {
		if output.Export != "" {
			to[output.Export] = providers.Export{Name: output.Export, Value: output.Value, StackID: of.ID}
		}
	}
}

// export finds a live export. One of a stack that has been read costs no call.
func (r *region) export(ctx context.Context, name string) (providers.Export, bool, error) {
	r.mu.Lock()
	export, exists := r.exports[name]
	r.mu.Unlock()
	if exists {
		return export, true, nil
	}
	listed, err := r.otherExports(ctx)
	if export, exists = listed[name]; !exists || r.node(providers.NameInID(export.StackID)) != nil {
		return providers.Export{}, false, err // a planned stack's own reading is the later
	}
	return export, true, nil
}

// otherExports returns the exports of nested stacks and of those that have not
// been read. A complete listing already holds them all.
func (r *region) otherExports(ctx context.Context) (map[string]providers.Export, error) {
	r.mu.Lock()
	current, complete := r.others, r.complete
	r.mu.Unlock()
	return current.exports.get(struct{}{}, func() (map[string]providers.Export, error) {
		exports := map[string]providers.Export{}
		if complete && !current.relist {
			r.mu.Lock()
			defer r.mu.Unlock()
			for _, live := range r.stacks {
				addExports(exports, live)
			}
			return exports, nil
		}
		listed, err := r.reader.Exports(ctx)
		for _, export := range listed {
			exports[export.Name] = export
		}
		return exports, err
	})
}

func (r *region) forgetNested() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.others = &others{relist: true}
}

// stack returns a node for any stack of the region, or nil if it cannot be read.
func (r *region) stack(ctx context.Context, name string) *node {
	r.mu.Lock()
	n, current := r.nodes[name], r.others
	live, listed := r.stacks[name]
	r.mu.Unlock()
	if n != nil {
		return n
	}
	n, _ = current.stacks.get(name, func() (_ *node, err error) {
		if !listed || live.ParentID != "" && current.relist {
			if live, err = r.reader.Stack(ctx, name); err != nil {
				return nil, err
			}
		}
		outsider := newOutsider(r.place, r.reader, live)
		outsider.region = r
		return outsider, nil
	})
	return n
}

func (r *region) knownImports(read func() imports) imports {
	r.mu.Lock()
	current := r.imports
	r.mu.Unlock()
	known, _ := current.get(struct{}{}, func() (imports, error) { return read(), nil })
	return known
}

func (r *region) exportNames(ctx context.Context) []string {
	listed, _ := r.otherExports(ctx) // they are only for a suggestion
	r.mu.Lock()
	defer r.mu.Unlock()
	return sortedKeys(r.exports, listed)
}

func (r *region) node(name string) *node {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.nodes[name]
}

func (r *region) claimed() []*node {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.nodes))
}

// root returns the name of the stack that the named one is nested in, or its own.
func (r *region) root(ctx context.Context, name string) string {
	for r.node(name) == nil {
		r.mu.Lock()
		live, listed := r.stacks[name]
		r.mu.Unlock()
		if !listed {
			if outsider := r.stack(ctx, name); outsider != nil { // one that cannot be read stands for itself
				live = outsider.live.Load().Stack
			}
		}
		if live.ParentID == "" {
			break
		}
		name = providers.NameInID(live.ParentID)
	}
	return name
}
