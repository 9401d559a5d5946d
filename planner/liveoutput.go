package planner

import (
	"context"
	"errors"
	"fmt"
	"net/url"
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
	if !n.external() {
		if _, err := p.deployedOf(ctx, n, live); err != nil {
			return template.Value{}, err
		}
	}
	secret := p.secretOutput(ctx, n, live, key)
	var err error
	switch {
	case secret && p.offline:
		return unreadable(n.id + "." + key).AsSecret(), nil
	case strings.Contains(output.Value, "?"):
		value, err = p.repair(ctx, n, live, key)
	}
	if secret {
		p.Secrets.Add(output.Value)
		value = value.AsSecret()
	}
	return value, err
}

// repair returns the true text of an output that reads back with a "?".
func (p *Planner) repair(ctx context.Context, n *node, live *liveStack, key string) (template.Value, error) {
	d, err := p.deployedOf(ctx, n, live)
	if err != nil {
		return template.Value{}, err
	}
	got := live.Outputs[key].Value
	truth, trusted := d.evaluated, !d.snapshot().ReadBack
	var output template.Output
	if truth != nil {
		output, _ = truth.Output(key)
	}
	// The config vouches for a template that AWS has called equal, and for an
	// output that it writes just as AWS reads it back, "?" and all.
	if draft := n.draft.Load(); !trusted && draft != nil && draft.evaluated != nil {
		desired, _ := draft.evaluated.Output(key)
		if draft.matchesLive == live || desired.Value.Equal(output.Value) && !holdsNonASCII(draft.evaluated, desired.Value) {
			truth, trusted, output = draft.evaluated, true, desired
		}
	}
	damaged := fmt.Errorf("output %s of %s: %w; if it is not ASCII, pass that text on through the config", key, n.id, ErrDamaged)

	if output.Value.Absent() {
		if hasOnlyRealMark(got) {
			return template.String(got), nil
		}
		return template.String(got), damaged
	}
	written := throughChildren(truth, output.Value)
	mayBeDamaged := holdsNonASCII(truth, written)
	if mayBeDamaged {
		// In a template that was read back, only a "?" can be damage.
		text, known := p.withPhysicalIDs(ctx, n, live, written).Text()
		if known && template.Mask(text) == got && (trusted || !strings.Contains(text, "?")) {
			return template.String(text), nil
		}
	}
	allWritten := trusted && strings.Count(written.Written(), "?") == strings.Count(got, "?") && !nonASCII(written)
	if allWritten || !mayBeDamaged && (trusted && !holdsForeignText(truth, written) || hasOnlyRealMark(got)) {
		return template.String(got), nil
	}
	return template.String(got), damaged
}

// hasOnlyRealMark knows the common uses of a real "?": a query string and a schedule.
func hasOnlyRealMark(text string) bool {
	address, err := url.Parse(text)
	isQuery := err == nil && address.Host != "" && strings.Contains(address.RawQuery, "=")
	return strings.Count(text, "?") == 1 && (isQuery || strings.HasPrefix(text, "cron("))
}

// withPhysicalIDs fills in each Ref to a deployed resource.
func (p *Planner) withPhysicalIDs(ctx context.Context, n *node, live *liveStack, value template.Value) template.Value {
	isRef := func(symbol template.Symbol) bool {
		return symbol.Kind == template.ResourceSymbol && symbol.Attribute == ""
	}
	if len(filter(value.Symbols(), isRef)) < len(value.Symbols()) {
		return value // it would stay symbolic, so spare the call
	}
	resolved, err := value.Resolve(func(symbol template.Symbol) (template.Value, bool) {
		id, err := live.physicalID(ctx, n, pathOf(symbol))
		return template.String(id), err == nil && !strings.Contains(id, "?")
	})
	if err != nil {
		return value
	}
	return resolved
}
