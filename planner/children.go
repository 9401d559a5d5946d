package planner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/kloi/kloi/providers/template"
)

// evaluateWhole evaluates a template with those nested in it, and returns their
// texts by path. All that stand at one depth are read together.
func (p *Planner) evaluateWhole(t *template.Template, inputs template.Inputs, read func(path string, address template.Value) (string, error),
) (*template.Evaluated, map[string]string, error) {
	type child struct {
		path     string
		address  template.Value
		template *template.Template
		err      error
	}
	children := map[string]*child{}
	var unread []*child
	inputs.Nested = func(path string, address template.Value) (*template.Template, error) {
		if children[path] == nil {
			children[path] = &child{path: path, address: address, err: errors.New("it has not been read")}
			unread = append(unread, children[path])
		}
		return children[path].template, children[path].err
	}
	load := func(c *child) (text string) { // an error leaves that child opaque
		if text, c.err = read(c.path, c.address); c.err == nil {
			c.template, c.err = p.parse(text)
		}
		return text
	}
	texts := map[string]string{}
	for ; ; unread = nil {
		evaluated, err := t.Evaluate(inputs)
		if err != nil {
			return nil, texts, err
		} else if len(unread) == 0 {
			return p.nameSSMReads(evaluated, texts), texts, nil
		}
		for i, text := range gather(unread, load) {
			if text != "" {
				texts[unread[i].path] = text
			}
		}
	}
}

// templates returns a stack's template and each nested one that could be read.
func (p *Planner) templates(root *template.Template, children map[string]string) []*template.Template {
	all := []*template.Template{root}
	for _, text := range children {
		if child, err := p.parse(text); err == nil {
			all = append(all, child)
		}
	}
	return all
}

// child returns what a nested stack runs, which need not be what its TemplateURL
// holds today.
func (d *deployed) child(ctx context.Context, n *node, live *liveStack, path string) (string, error) {
	d.mu.Lock()
	text, known := d.from.Nested[path]
	d.mu.Unlock()
	if known {
		return text, nil
	}
	id, err := live.physicalID(ctx, n, path)
	if err == nil {
		text, err = n.reader.Template(ctx, id)
	}
	if err != nil {
		return "", err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.from.Nested == nil {
		d.from.Nested = map[string]string{}
	}
	d.from.Nested[path] = text
	d.from.ReadBack = d.from.ReadBack || strings.Contains(text, "?")
	return text, nil
}

// forgetMovedChildren drops the memory of a stack's nested templates if one has
// been updated directly, which leaves the parent's revision as it was. It costs
// calls, so it is for a stack that is about to be overwritten.
func (d *draft) forgetMovedChildren(ctx context.Context) bool {
	live := d.live
	if live.hollow() || live.remembered == nil || d.p.offline {
		return false
	}
	confirmed := gather(sortedKeys(live.remembered.Nested), func(path string) bool {
		id, err := live.physicalID(ctx, d.n, path)
		if err != nil {
			return false
		}
		got, err := d.reads.deployedTemplate(ctx, d.n, id)
		return err == nil && readsBackAs(lineEndsAside(live.remembered.Nested[path]), lineEndsAside(got))
	})
	if !slices.Contains(confirmed, false) {
		return false
	}
	from := *live.remembered
	from.Nested = nil
	d.n.live.Store(&liveStack{Stack: live.Stack, remembered: &from, secretOutputs: live.secretOutputs})
	return true
}

// checkChildParameters leaves the verdict to AWS if a nested stack runs with
// other parameters than its parent gave it.
func (d *draft) checkChildParameters(ctx context.Context) {
	if d.deployed == nil || d.deployed.evaluated == nil || d.p.offline {
		return
	}
	nested := d.deployed.snapshot().Nested
	paths := sortedKeys(nested)
	for i, moved := range gather(paths, func(path string) bool { return d.childHasMoved(ctx, path, nested[path]) }) {
		if moved {
			d.opaque = true
			d.cannotRead("nested stack %s may have been updated directly: its parameters are not those that its parent gave it", paths[i])
		}
	}
}

func (d *draft) childHasMoved(ctx context.Context, path, text string) bool {
	resource := resourceAt(d.deployed.evaluated, path)
	child, err := d.p.parse(text)
	if resource == nil || err != nil || len(child.Parameters) == 0 {
		return false
	}
	id, err := d.live.physicalID(ctx, d.n, path)
	if err != nil {
		return true
	}
	live, err := d.reads.stack(ctx, d.n, id)
	return err != nil || slices.ContainsFunc(child.Parameters, func(parameter template.Parameter) bool {
		text, known := passedTo(resource, parameter).Text()
		return known && !parameter.NoEcho && !strings.Contains(text, "{{resolve:") && !readsBackAs(text, live.Parameters[parameter.Name])
	})
}

func lineEndsAside(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// walk visits a template and each nested one that could be read. The prefix turns
// an id in it into a path: "" or "Parent.Child.".
func walk(root *template.Evaluated, visit func(prefix string, e *template.Evaluated)) {
	var descend func(string, *template.Evaluated)
	descend = func(prefix string, e *template.Evaluated) {
		visit(prefix, e)
		for _, resource := range e.Resources {
			if resource.Child != nil {
				descend(prefix+resource.ID+".", resource.Child)
			}
		}
	}
	if root != nil {
		descend("", root)
	}
}
