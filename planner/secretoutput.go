package planner

import (
	"context"
	"slices"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// liveKey is one output in one reading of a stack.
type liveKey struct {
	live *liveStack
	key  string
}

// trail follows values back through the stacks that pass them on, in search of
// a secret. It looks at each output once, since stacks can import from one another.
type trail struct {
	*Planner
	seen map[liveKey]bool
}

// search remembers the outputs that a fruitless search has cleared.
func (p *Planner) search(find func(trail) bool) bool {
	t := trail{p, map[liveKey]bool{}}
	if find(t) {
		return true
	}
	for output := range t.seen {
		p.plainOutputs.Store(output, true)
	}
	return false
}

// secretOutput reports whether an output is built from a NoEcho parameter, here
// or in a stack that it comes from, or may be for all that can be told.
func (p *Planner) secretOutput(ctx context.Context, n *node, live *liveStack, key string) bool {
	return p.search(func(t trail) bool { return t.output(ctx, n, live, key) })
}

// secretExport reports whether an export is known to be built from a NoEcho parameter.
func (p *Planner) secretExport(ctx context.Context, in *region, name string) bool {
	return p.search(func(t trail) bool { return t.export(ctx, in, name) })
}

// enter reports whether an output has yet to be looked at.
func (t trail) enter(output liveKey) bool {
	_, plain := t.plainOutputs.Load(output)
	fresh := !plain && !t.seen[output]
	t.seen[output] = true
	return fresh
}

func (t trail) output(ctx context.Context, n *node, live *liveStack, key string) bool {
	if live.Outputs[key].Value == hidden || live.secretOutputs[key] {
		return true
	}
	if n.external() && !hasHidden(live) {
		return false // spares a call, and the permission for it
	}
	if !t.enter(liveKey{live, key}) {
		return false
	}
	d, err := t.deployedOf(ctx, n, live)
	if err != nil || d.evaluated == nil {
		return hasHidden(live)
	}
	output, declared := d.evaluated.Output(key)
	if !declared {
		return hasHidden(live)
	}
	return t.value(ctx, n, d, output.Value)
}

func (t trail) value(ctx context.Context, n *node, d *deployed, value template.Value) bool {
	return reaches(d.evaluated, value, func(value template.Value) bool {
		return value.Reveals() || slices.ContainsFunc(value.Symbols(), func(symbol template.Symbol) bool { return t.symbol(ctx, n, symbol) })
	})
}

func (t trail) symbol(ctx context.Context, n *node, symbol template.Symbol) bool {
	switch {
	case symbol.Kind == template.StackOutputSymbol && n.target.Region != "": // a stranger found by its export has no target
		other, err := t.stackBehind(ctx, t.reads, n, symbol)
		live := other.live.Load()
		return err == nil && live != nil && t.output(ctx, other, live, symbol.Attribute)
	case symbol.Kind == template.ImportSymbol && n.region != nil:
		return t.export(ctx, n.region, symbol.Name)
	case symbol.Kind == template.SSMSymbol && n.region != nil:
		return slices.ContainsFunc(n.region.claimed(), func(other *node) bool {
			live := other.live.Load()
			if live.hollow() || !hasHidden(live) {
				return false
			}
			d, err := t.deployedOf(ctx, other, live)
			return err == nil && holdsSecret(d.evaluated, d.own[symbol])
		})
	}
	return false
}

func (t trail) export(ctx context.Context, in *region, name string) bool {
	export, exists, err := in.export(ctx, name)
	if err == nil && !exists {
		return false
	}
	holder := providers.NameInID(export.StackID)
	var n *node
	if exists {
		if secret, known := t.nestedExport(ctx, in.node(in.root(ctx, holder)), name); known {
			return secret
		}
		n = in.stack(ctx, holder)
	}
	if n == nil { // AWS does not say whose it is, but the templates may
		return slices.ContainsFunc(in.claimed(), func(root *node) bool {
			secret, _ := t.nestedExport(ctx, root, name)
			return secret
		})
	}
	live := n.live.Load()
	key, exists := live.exporting(name)
	if exists && in.node(holder) == nil && hasHidden(live) {
		// Unless its template tells which, all that a stranger exports would count as
		// secret, and none of it could be passed on.
		d, err := t.deployedOf(ctx, n, live)
		exists = err == nil && d.evaluated != nil
	}
	return exists && t.output(ctx, n, live, key)
}

// nestedExport asks a stack, which may be nil, about an export of one nested in it.
// Only the parent knows which of the values that it passes are secret.
func (t trail) nestedExport(ctx context.Context, root *node, name string) (secret, known bool) {
	if root == nil {
		return false, false
	}
	live := root.live.Load()
	if live.hollow() || root.external() && !hasHidden(live) {
		return false, false
	}
	d, err := t.deployedOf(ctx, root, live)
	if err != nil || d.exports[name].nested == "" {
		return false, false
	}
	return t.enter(liveKey{live, "export " + name}) && t.value(ctx, root, d, d.exports[name].value), true
}

// exportName returns the name that an output is exported under, unless that is
// built from a secret.
func (d *deployed) exportName(live *liveStack, key string) string {
	if d != nil && d.evaluated != nil {
		if output, _ := d.evaluated.Output(key); output.Export.Reveals() {
			return hidden
		}
	}
	return live.Outputs[key].Export
}

// ExportName returns the export name, if any, of an output of a stack that Survey
// has read, fit to be shown.
func (p *Planner) ExportName(ctx context.Context, id, key string) string {
	n := p.nodes[id]
	live := n.live.Load()
	var d *deployed
	if hasHidden(live) {
		d, _ = p.deployedOf(ctx, n, live) // Output reports a template that cannot be read
	}
	return d.exportName(live, key)
}

func hasHidden(live *liveStack) bool {
	for _, value := range live.Parameters {
		if value == hidden {
			return true
		}
	}
	return false
}
