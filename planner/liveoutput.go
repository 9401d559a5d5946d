package planner

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/kloi/kloi/graph/suggest"
	"github.com/kloi/kloi/providers/template"
)

// ErrDamaged marks an output that AWS reads back with "?" for non-ASCII text,
// and that cannot be worked out from the template.
var ErrDamaged = errors.New(`AWS reads it back with "?" in place of non-ASCII text, and kloi cannot work out the original`)

// liveOutput returns an output of a deployed stack: marked if it is built from
// a secret, and repaired if AWS damaged it.
func (p *Planner) liveOutput(ctx context.Context, n *node, live *liveStack, key string) (template.Value, error) {
	output, exists := live.Outputs[key]
	if !exists {
		return template.Value{}, fmt.Errorf("the deployed stack %s has no output %q%s", n.id, key, suggest.Hint(key, sortedKeys(live.Outputs)))
	}
	value := template.String(output.Value)
	suspect := strings.Contains(output.Value, "?")
	if n.def != nil && n.def.External && !suspect && !hasHidden(live) {
		return value, nil // spares a call, and the permission for it
	}
	d, err := p.deployedOf(ctx, n, live)
	if err != nil {
		return template.Value{}, err
	}
	secret := d.secretOutput(live, key)
	switch {
	case secret && p.offline:
		return unreadable(n.id + "." + key).AsSecret(), nil
	case suspect:
		value, err = p.repair(ctx, n, live, d, key)
	}
	if secret {
		p.Secrets.Add(output.Value)
		value = value.AsSecret()
	}
	return value, err
}

func hasHidden(live *liveStack) bool {
	for _, value := range live.Parameters {
		if value == hidden {
			return true
		}
	}
	return false
}

// secretOutput reports whether an output is built from a NoEcho parameter, or
// may be for all that can be told.
func (d *deployed) secretOutput(live *liveStack, key string) bool {
	if d.evaluated != nil {
		if output, declared := d.evaluated.Output(key); declared {
			return output.Value.Secret() || live.Outputs[key].Value == hidden
		}
	}
	return hasHidden(live)
}

// repair returns the true text of an output that reads back with a "?".
func (p *Planner) repair(ctx context.Context, n *node, live *liveStack, d *deployed, key string) (template.Value, error) {
	got := live.Outputs[key].Value
	truth, trusted := d.evaluated, !d.snapshot().ReadBack
	if draft := n.draft.Load(); draft != nil && draft.matchesLive == live {
		truth, trusted = draft.evaluated, true
	}
	var output template.Output
	if truth != nil {
		output, _ = truth.Output(key)
	}
	damaged := fmt.Errorf("output %s of %s: %w; keep the output ASCII, or pass the text on through the config", key, n.id, ErrDamaged)

	if !trusted || output.Value.Absent() {
		// A query string is the one common use of a real "?".
		if address, err := url.Parse(got); err == nil && address.Host != "" && strings.Count(got, "?") == 1 && strings.Contains(address.RawQuery, "=") {
			return template.String(got), nil
		}
		return template.String(got), damaged
	}
	if !holdsNonASCII(truth, output.Value) {
		return template.String(got), nil
	}
	computed := p.withPhysicalIDs(ctx, n, live, output.Value)
	// A physical id may itself be damaged, and would add a "?" of its own.
	if text, known := computed.Text(); known && template.Mask(text) == got &&
		strings.Count(text, "?") == strings.Count(output.Value.String(), "?") {
		return template.String(text), nil
	}
	return template.String(got), damaged
}

// holdsNonASCII reports whether such text could reach a value, directly or by
// way of the resources and imports that it names.
func holdsNonASCII(in *template.Evaluated, value template.Value) bool {
	nonASCII := func(v template.Value) bool {
		text, known := v.Text()
		if !known {
			text = v.String()
		}
		return template.Mask(text) != text
	}
	return nonASCII(value) || slices.ContainsFunc(value.Symbols(), func(symbol template.Symbol) bool {
		if symbol.Kind != template.ResourceSymbol {
			return symbol.Kind == template.ImportSymbol || symbol.Kind == template.StackOutputSymbol
		}
		resource := in.Resource(symbol.Name)
		return symbol.Scope == "" && resource != nil && nonASCII(resource.Properties)
	})
}

// withPhysicalIDs fills in each Ref to a deployed resource.
func (p *Planner) withPhysicalIDs(ctx context.Context, n *node, live *liveStack, value template.Value) template.Value {
	isRef := func(symbol template.Symbol) bool {
		return symbol.Kind == template.ResourceSymbol && symbol.Attribute == "" && symbol.Scope == ""
	}
	if len(filter(value.Symbols(), isRef)) < len(value.Symbols()) {
		return value // it would stay symbolic, so spare the call
	}
	resolved, err := value.Resolve(func(symbol template.Symbol) (template.Value, bool) {
		id, err := live.physicalID(ctx, n, symbol.Name)
		return template.String(id), err == nil && !strings.Contains(id, "?")
	})
	if err != nil {
		return value
	}
	return resolved
}
