package planner

import (
	"context"
	"slices"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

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

// checkChildParameters leaves the verdict to AWS if a nested stack runs with
// other parameters than its parent gave it.
func (d *draft) checkChildParameters(ctx context.Context) {
	if d.deployed == nil || d.deployed.evaluated == nil || d.p.offline {
		return
	}
	for path, text := range d.deployed.snapshot().Nested {
		resource := resourceAt(d.deployed.evaluated, path)
		child, err := d.p.parse(text)
		if resource == nil || err != nil || len(child.Parameters) == 0 {
			continue
		}
		id, err := d.live.physicalID(ctx, d.n, path)
		var live providers.Stack
		if err == nil {
			live, err = d.n.reader.Stack(ctx, id)
		}
		if err != nil || slices.ContainsFunc(child.Parameters, func(parameter template.Parameter) bool {
			passed := resource.Properties.Get("Parameters").Get(parameter.Name)
			if passed.Absent() && parameter.Default != nil {
				passed = template.String(*parameter.Default)
			}
			text, known := passed.Text()
			return known && !parameter.NoEcho && !strings.Contains(text, "{{resolve:") && !readsBackAs(text, live.Parameters[parameter.Name])
		}) {
			d.opaque = true
			d.cannotRead("nested stack %s may have been updated directly: its parameters are not those that its parent gave it", path)
		}
	}
}

func lineEndsAside(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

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

func hasOpaqueChild(evaluated *template.Evaluated) bool {
	return slices.ContainsFunc(evaluated.Resources, func(r *template.Resource) bool {
		return r.Type == applicationType || r.Type == template.NestedStackType && (r.Child == nil || hasOpaqueChild(r.Child))
	})
}
