package planner

import (
	"context"
	"slices"

	"github.com/kloi/kloi/providers/template"
)

// longestRelay bounds how many stacks a secret is followed through, since stacks
// can import from one another.
const longestRelay = 16

// secretOutput reports whether an output is built from a NoEcho parameter, here
// or in a stack that it comes from, or may be for all that can be told.
func (p *Planner) secretOutput(ctx context.Context, n *node, live *liveStack, key string) bool {
	return p.relaysSecret(ctx, n, live, key, longestRelay)
}

func (p *Planner) relaysSecret(ctx context.Context, n *node, live *liveStack, key string, hops int) bool {
	if live.Outputs[key].Value == hidden || live.secretOutputs[key] {
		return true
	}
	if n.def != nil && n.def.External && !hasHidden(live) {
		return false // spares a call, and the permission for it
	}
	d, err := p.deployedOf(ctx, n, live)
	if err != nil || d.evaluated == nil {
		return hasHidden(live)
	}
	output, declared := d.evaluated.Output(key)
	if !declared {
		return hasHidden(live)
	}
	return reaches(d.evaluated, output.Value, func(value template.Value) bool {
		return value.Reveals() || hops > 0 && slices.ContainsFunc(value.Symbols(), func(symbol template.Symbol) bool {
			return p.suppliesSecret(ctx, n, symbol, hops-1)
		})
	})
}

// suppliesSecret reports whether another stack that has been read gives a secret
// for the symbol.
func (p *Planner) suppliesSecret(ctx context.Context, n *node, symbol template.Symbol, hops int) bool {
	if symbol.Kind == template.StackOutputSymbol {
		return slices.ContainsFunc(p.configured(), func(other *node) bool {
			live := other.live.Load()
			return live != nil && other.key.Name == symbol.Name && other.place() == n.placeOf(symbol.Role, symbol.Region) &&
				p.relaysSecret(ctx, other, live, symbol.Attribute, hops)
		})
	}
	if symbol.Kind != template.ImportSymbol && symbol.Kind != template.SSMSymbol {
		return false
	}
	return slices.ContainsFunc(n.region.claimed(), func(other *node) bool {
		live := other.live.Load()
		if live.hollow() {
			return false
		}
		for key, output := range live.Outputs {
			if symbol.Kind == template.ImportSymbol && output.Export == symbol.Name {
				return p.relaysSecret(ctx, other, live, key, hops)
			}
		}
		if !hasHidden(live) {
			return false
		}
		d, err := p.deployedOf(ctx, other, live)
		return err == nil && holdsSecret(d.evaluated, ownSupplies(d.evaluated)[symbol])
	})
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
