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
	reader providers.Reader

	mu sync.Mutex
	// stacks is every live stack by name if complete, and otherwise some.
	stacks   map[string]providers.Stack
	complete bool
	nodes    map[string]*node
	// exports is nil until it is first needed.
	exports map[string]providers.Export
	// generation counts the times that they had to be read afresh.
	generation    int
	listedExports memo[int, struct{}]

	// imports is replaced whenever a stack changes.
	imports *memo[struct{}, imports]

	// relisting is held while the stacks are listed again during a run.
	relisting chan struct{}
	relisted  map[providers.Target]datedListing
}

type datedListing struct {
	providers.Listing
	at time.Time
}

func (p *Planner) regionAt(at place, reader providers.Reader) *region {
	found, _ := p.regions.get(at, func() (*region, error) {
		return &region{
			reader: reader, stacks: map[string]providers.Stack{}, nodes: map[string]*node{}, imports: &memo[struct{}, imports]{},
			relisting: make(chan struct{}, 1), relisted: map[providers.Target]datedListing{},
		}, nil
	})
	return found
}

func (r *region) learn(listing providers.Listing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.Copy(r.stacks, listing.Stacks)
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
	for _, output := range r.stacks[name].Outputs {
		delete(r.exports, output.Export)
	}
	delete(r.stacks, name)
	r.imports = &memo[struct{}, imports]{}
	if now != nil {
		r.stacks[name] = *now
		r.addExports(*now)
	}
}

func (r *region) addExports(of providers.Stack) {
	for _, output := range of.Outputs {
		if output.Export != "" && r.exports != nil {
			r.exports[output.Export] = providers.Export{Name: output.Export, Value: output.Value, StackID: of.ID}
		}
	}
}

// export finds a live export. A complete listing already holds them all.
func (r *region) export(ctx context.Context, name string) (providers.Export, bool, error) {
	r.mu.Lock()
	generation := r.generation
	r.mu.Unlock()
	_, err := r.listedExports.get(generation, func() (struct{}, error) { return struct{}{}, r.loadExports(ctx) })
	r.mu.Lock()
	defer r.mu.Unlock()
	export, exists := r.exports[name]
	return export, exists, err
}

func (r *region) loadExports(ctx context.Context) error {
	r.mu.Lock()
	complete := r.complete && r.generation == 0
	r.mu.Unlock()
	var listed []providers.Export
	if !complete {
		var err error
		if listed, err = r.reader.Exports(ctx); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.exports = map[string]providers.Export{}
	for _, export := range listed {
		r.exports[export.Name] = export
	}
	for _, live := range r.stacks {
		if complete || live.ParentID == "" {
			r.addExports(live)
		}
	}
	return nil
}

func (r *region) forgetExports() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.generation++
}

func (r *region) knownImports(read func() imports) imports {
	r.mu.Lock()
	current := r.imports
	r.mu.Unlock()
	known, _ := current.get(struct{}{}, func() (imports, error) { return read(), nil })
	return known
}

func (r *region) exportNames() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return sortedKeys(r.exports)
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

// allClaimed reports whether every live stack is a node or nested in one.
func (r *region) allClaimed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, live := range r.stacks {
		if r.nodes[name] == nil && live.ParentID == "" {
			return false
		}
	}
	return r.complete
}

// root returns the name of the stack that the named one is nested in, or its own.
func (r *region) root(ctx context.Context, name string) string {
	for r.node(name) == nil {
		r.mu.Lock()
		live, listed := r.stacks[name]
		r.mu.Unlock()
		if !listed {
			live, _ = r.reader.Stack(ctx, name) // one that cannot be read stands for itself
		}
		if live.ParentID == "" {
			break
		}
		name = providers.NameInID(live.ParentID)
	}
	return name
}
