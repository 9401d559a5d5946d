package planner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
	"github.com/kloi/kloi/state"
)

// deployed is the template that a live stack runs.
type deployed struct {
	from state.Deployment
	// template and evaluated are nil if AWS took a template that kloi cannot
	// read, and broken then says why.
	template  *template.Template
	evaluated *template.Evaluated
	broken    error
	// given holds the parameters as they were sent, and values what the template
	// sees; they differ for SSM types. Those that cannot be read are symbolic.
	given, values map[string]template.Value
	// exports holds those of its nested stacks too.
	exports map[string]exported
	// linked holds the exports and stacks that it certainly reads.
	linked map[supply]bool
	// own is what one part of it makes for another.
	own map[template.Symbol]template.Value

	mu sync.Mutex // guards from.Nested and from.ReadBack
}

// exported says which part of a stack gives an export.
type exported struct {
	// nested is a nested stack's path, or "" for the stack itself.
	nested string
	// value is set only for a nested stack's.
	value template.Value
}

// deployedOf returns what a live stack runs, from state if that can be trusted
// and otherwise from AWS.
func (p *Planner) deployedOf(ctx context.Context, n *node, live *liveStack) (*deployed, error) {
	return live.deployed.get(struct{}{}, func() (*deployed, error) {
		d := &deployed{}
		switch {
		case live.remembered != nil:
			d.from = *live.remembered
			d.from.Nested = maps.Clone(d.from.Nested)
		case live.Status == providers.ReviewInProgress:
			d.broken = errors.New("it has none")
			return d, nil
		default:
			text, err := n.reader.Template(ctx, live.ID)
			if errors.Is(err, errOffline) {
				d.broken, d.exports = err, p.exportsOf(ctx, n, live, nil)
				return d, nil
			} else if err != nil {
				return nil, fmt.Errorf("%s: %w", n.id, err)
			}
			d.from = state.Deployment{Template: text, ReadBack: true}
		}
		if d.template, d.broken = p.parse(d.from.Template); d.broken == nil {
			d.readParameters(live)
			d.evaluated, d.broken = p.evaluateDeployed(ctx, n, live, d, d.values, d.from.Conditions)
		}
		d.exports, d.own, d.linked = p.exportsOf(ctx, n, live, d.evaluated), ownSupplies(d.evaluated), map[supply]bool{}
		if d.evaluated != nil {
			for _, link := range d.evaluated.Links {
				if wanted, known := n.wants(link); known && !link.Maybe {
					d.linked[wanted] = true
				}
			}
		}
		return d, nil
	})
}

func (d *deployed) readParameters(live *liveStack) {
	d.given, d.values = map[string]template.Value{}, map[string]template.Value{}
	for _, parameter := range d.template.Parameters {
		name := parameter.Name
		text, listed := live.Parameters[name]
		sent, remembered := d.from.Parameters[name]
		if !listed && parameter.Default != nil {
			text, listed = *parameter.Default, true
		}
		if remembered && readsBackAs(sent, text) {
			text = sent
		}
		if parameter.NoEcho || !listed || text == hidden && sent != hidden {
			d.given[name], d.values[name] = unreadable(name).AsSecret(), unreadable(name).AsSecret()
			continue
		}
		d.given[name], d.values[name] = template.String(text), template.String(text)
		if resolved, known := live.Resolved[name]; parameter.FromSSM() && known {
			d.values[name] = template.String(resolved)
		} else if parameter.FromSSM() {
			d.values[name] = unreadable(name)
		}
	}
}

// unreadable stands for a deployed parameter's value that AWS does not give.
func unreadable(name string) template.Value {
	return template.Symbolic(template.Symbol{Kind: template.ParameterSymbol, Name: name})
}

// readsBackAs reports whether AWS could give got for a value that was sent.
func readsBackAs(sent, got string) bool {
	return template.Mask(strings.TrimSpace(sent)) == template.Mask(strings.TrimSpace(got))
}

func (p *Planner) evaluateDeployed(ctx context.Context, n *node, live *liveStack, d *deployed,
	values map[string]template.Value, conditions map[string]bool,
) (*template.Evaluated, error) {
	evaluated, _, err := p.evaluateWhole(d.template, template.Inputs{
		Account: n.key.Account, Region: n.key.Region, StackName: live.Name, StackID: live.ID,
		Notifications: live.Notifications, Parameters: values, Conditions: conditions,
	}, func(path string, _ template.Value) (string, error) { return d.child(ctx, n, live, path) })
	return evaluated, err
}

// uses reports whether a stack, which may be nil, certainly reads an export or a stack.
func (d *deployed) uses(wanted supply) bool { return d != nil && d.linked[wanted] }

// snapshot returns what is known of the deployment, for the state file.
func (d *deployed) snapshot() *state.Deployment {
	d.mu.Lock()
	defer d.mu.Unlock()
	from := d.from
	from.Nested = maps.Clone(from.Nested)
	return &from
}

// transparent reports whether every resource and import of the stack shows in
// the evaluated template.
func (d *deployed) transparent() bool {
	if d.broken != nil || len(d.template.Macros()) > 0 {
		return false
	}
	return !hasOpaqueChild(d.evaluated) &&
		!slices.ContainsFunc(d.evaluated.Links, func(link template.Link) bool { return link.Maybe || !link.Name.Known() })
}

// importsOf returns the exports that a template imports, as far as they are known.
func importsOf(evaluated *template.Evaluated) map[string]bool {
	names := map[string]bool{}
	if evaluated == nil {
		return names
	}
	for _, link := range evaluated.Links {
		if name, known := link.Name.Text(); known && link.Kind == template.ImportSymbol {
			names[name] = true
		}
	}
	return names
}

// exportsOf returns what a live stack exports, nested stacks included.
func (p *Planner) exportsOf(ctx context.Context, n *node, live *liveStack, evaluated *template.Evaluated) map[string]exported {
	exports := map[string]exported{}
	walk(evaluated, func(prefix string, e *template.Evaluated) {
		if prefix == "" {
			return
		}
		for _, output := range e.Outputs {
			// A nested stack's own name is part of its id.
			if name, known := p.withPhysicalIDs(ctx, n, live, output.Export).Text(); known {
				exports[name] = exported{strings.TrimSuffix(prefix, "."), output.Value}
			}
		}
	})
	for _, output := range live.Outputs {
		if output.Export != "" {
			exports[output.Export] = exported{}
		}
	}
	return exports
}
