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

const (
	nestedStackType = "AWS::CloudFormation::Stack"
	// applicationType is SAM's nested stack.
	applicationType = "AWS::Serverless::Application"
)

// liveStack is one reading of a stack, and what has been worked out from it.
type liveStack struct {
	providers.Stack
	// remembered is what it was deployed from, if the state file knows.
	remembered *state.Deployment
	// secretOutputs holds those that were found to be secret when it was recorded.
	secretOutputs map[string]bool
	deployed      memo[struct{}, *deployed]
	resources     memo[string, []providers.Resource]
}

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
	exports       map[string]bool

	mu sync.Mutex // guards from.Nested and from.ReadBack
}

func (p *Planner) setLive(n *node, now *providers.Stack) {
	if n.def == nil && now != nil && n.record.Stack.ID != "" && n.record.Stack.ID != now.ID {
		n.live.Store(nil) // the orphan is gone, and someone else has its name
		return
	}
	n.region.update(n.key.Name, now)
	if now == nil {
		n.live.Store(nil)
		return
	}
	live := &liveStack{Stack: *now}
	if n.record.Stack.SameRevision(*now) {
		live.remembered, live.secretOutputs = n.record.Deployment, map[string]bool{}
		for key, output := range n.record.Stack.Outputs {
			live.secretOutputs[key] = output.Value == hidden
		}
	}
	if d := n.draft.Load(); d != nil && d.evaluated != nil && d.nests() {
		n.region.forgetExports() // its children's have moved unseen
	}
	n.live.Store(live)
}

// hollow reports whether the stack has nothing that an update could start from.
func (l *liveStack) hollow() bool {
	return l == nil || l.Status == providers.ReviewInProgress || l.Status == providers.RollbackComplete
}

// resourcesOf lists the resources of the stack, or of one nested in it.
func (l *liveStack) resourcesOf(ctx context.Context, n *node, stackID string) ([]providers.Resource, error) {
	return l.resources.get(stackID, func() ([]providers.Resource, error) { return n.reader.Resources(ctx, stackID) })
}

// physicalID finds the id of a resource at a path such as "Parent.Child".
func (l *liveStack) physicalID(ctx context.Context, n *node, path string) (string, error) {
	id := l.ID
	for logical := range strings.SplitSeq(path, ".") {
		resources, err := l.resourcesOf(ctx, n, id)
		if err != nil {
			return "", err
		}
		id = ""
		for _, resource := range resources {
			if resource.ID == logical {
				id = resource.PhysicalID
			}
		}
		if id == "" {
			return "", fmt.Errorf("the deployed stack has no resource %s", path)
		}
	}
	return id, nil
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
		d.exports = p.exportsOf(ctx, n, live, d.evaluated)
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
	return d.template.Evaluate(template.Inputs{
		Account: n.key.Account, Region: n.key.Region, StackName: live.Name, StackID: live.ID,
		Notifications: live.Notifications, Parameters: values, Conditions: conditions,
		Nested: func(path string, _ template.Value) (*template.Template, error) {
			return p.deployedChild(ctx, n, live, d, path)
		},
	})
}

// deployedChild returns what a nested stack runs, which need not be what its
// TemplateURL holds today.
func (p *Planner) deployedChild(ctx context.Context, n *node, live *liveStack, d *deployed, path string) (*template.Template, error) {
	d.mu.Lock()
	text, known := d.from.Nested[path]
	d.mu.Unlock()
	if known {
		return p.parse(text)
	}
	id, err := live.physicalID(ctx, n, path)
	if err == nil {
		text, err = n.reader.Template(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.from.Nested == nil {
		d.from.Nested = map[string]string{}
	}
	d.from.Nested[path] = text
	d.from.ReadBack = d.from.ReadBack || strings.Contains(text, "?")
	return p.parse(text)
}

// forgetMovedChildren drops the memory of a stack's nested templates if one has
// been updated directly, which leaves the parent's revision as it was. It costs
// calls, so it is for a stack that is about to be overwritten.
func (p *Planner) forgetMovedChildren(ctx context.Context, n *node, live *liveStack) bool {
	if live.hollow() || live.remembered == nil || p.offline {
		return false
	}
	for path, text := range live.remembered.Nested {
		got, err := n.reads.get("child:"+path, func() (string, error) {
			id, err := live.physicalID(ctx, n, path)
			if err != nil {
				return "", err
			}
			return n.reader.Template(ctx, id)
		})
		if err != nil || !readsBackAs(lineEndsAside(text), lineEndsAside(got)) {
			from := *live.remembered
			from.Nested = nil
			n.live.Store(&liveStack{Stack: live.Stack, remembered: &from, secretOutputs: live.secretOutputs})
			return true
		}
	}
	return false
}

func lineEndsAside(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// snapshot returns what is known of the deployment, for the state file.
func (d *deployed) snapshot() *state.Deployment {
	d.mu.Lock()
	defer d.mu.Unlock()
	from := d.from
	from.Nested = maps.Clone(from.Nested)
	return &from
}

// walk visits a template and each nested one that could be read.
func walk(evaluated *template.Evaluated, visit func(*template.Evaluated)) {
	if evaluated == nil {
		return
	}
	visit(evaluated)
	for _, resource := range evaluated.Resources {
		walk(resource.Child, visit)
	}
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

func hasOpaqueChild(evaluated *template.Evaluated) bool {
	return slices.ContainsFunc(evaluated.Resources, func(r *template.Resource) bool {
		return r.Type == nestedStackType && (r.Child == nil || hasOpaqueChild(r.Child))
	})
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

// exportsOf returns the names that a live stack exports, nested stacks included.
func (p *Planner) exportsOf(ctx context.Context, n *node, live *liveStack, evaluated *template.Evaluated) map[string]bool {
	names := map[string]bool{}
	for _, output := range live.Outputs {
		if output.Export != "" {
			names[output.Export] = true
		}
	}
	walk(evaluated, func(e *template.Evaluated) {
		if e == evaluated {
			return
		}
		for _, output := range e.Outputs {
			// A nested stack's own name is part of its id.
			if name, known := p.withPhysicalIDs(ctx, n, live, output.Export).Text(); known {
				names[name] = true
			}
		}
	})
	return names
}
