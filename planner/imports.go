package planner

import (
	"context"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// resolveImports adds the imports' values. They are needed only to explain a
// change, since AWS lets no export move while it is imported.
func (d *draft) resolveImports(ctx context.Context, before *template.Evaluated, found sides) {
	for _, name := range sortedKeys(importsOf(before), importsOf(d.evaluated)) {
		symbol := template.Symbol{Kind: template.ImportSymbol, Name: name}
		if value, readable := d.liveExport(ctx, name); readable {
			for _, side := range []map[template.Symbol]template.Value{found.before, found.after} {
				if side[symbol].Absent() {
					side[symbol] = value
				}
			}
		}
		if offer := d.upcomingOffer(supply{exportSupply, d.n.place(), name}); offer != nil {
			found.after[symbol] = offer.value
		}
		if value := found.after[symbol]; value.Known() && !value.Absent() {
			d.imported[name] = value
		}
	}
}

func (d *draft) liveExport(ctx context.Context, name string) (template.Value, bool) {
	export, exists, _ := d.n.region.export(ctx, name) // one that cannot be read stays symbolic
	if !exists {
		return template.Value{}, false
	}
	if owner := d.n.region.node(providers.NameInID(export.StackID)); owner != nil {
		live := owner.live.Load()
		if key, exists := live.exporting(name); exists {
			value, err := d.p.liveOutput(ctx, owner, live, key)
			return value, err == nil
		}
	}
	return d.mark(export.Value, d.p.secretExport(ctx, d.n.region, name)), !strings.Contains(export.Value, "?")
}

// mark returns text that was read from AWS, as a secret if it is one.
func (d *draft) mark(text string, secret bool) template.Value {
	if !secret {
		return template.String(text)
	}
	d.p.Secrets.Add(text)
	return template.String(text).AsSecret()
}

// ownSupplies returns the SSM values and exports that one part of a stack can
// make for another, as they are written.
func ownSupplies(root *template.Evaluated) map[template.Symbol]template.Value {
	own := map[template.Symbol]template.Value{}
	walk(root, func(_ string, e *template.Evaluated) {
		for _, resource := range e.Resources {
			if resource.Type != ssmParameterType {
				continue
			}
			if name, known := resource.Properties.Get("Name").Text(); known {
				own[template.Symbol{Kind: template.SSMSymbol, Name: name}] = resource.Properties.Get("Value")
			}
		}
		for _, output := range e.Outputs {
			if name, known := output.Export.Text(); known && e != root {
				own[template.Symbol{Kind: template.ImportSymbol, Name: name}] = output.Value
			}
		}
	})
	return own
}

// suppliesItself reports whether a link is met by one of the stack's nested stacks.
func (d *draft) suppliesItself(link template.Link) bool {
	name, _ := link.Name.Text()
	return !d.own[template.Symbol{Kind: link.Kind, Name: name}].Absent()
}
