package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kloi/kloi/graph/suggest"
	"github.com/kloi/kloi/providers/template"
)

// LogGroup returns the log group of the Lambda function behind one of a stack's
// custom resources, by way of its ServiceToken.
func (p *Planner) LogGroup(ctx context.Context, id, resourceID string) (string, error) {
	n := p.nodes[id]
	live := n.live.Load()
	if live == nil {
		return "", errors.New("the stack is gone")
	}
	in := p.templateHolding(ctx, n, live, resourceID)
	if in == nil {
		return "", errors.New("the stack has no such resource")
	}
	token := in.Resource(resourceID).Properties.Get("ServiceToken")
	for _, symbol := range token.Symbols() {
		switch function := in.Resource(symbol.Name); {
		case symbol.Kind == template.ImportSymbol:
			export, _, err := n.region.export(ctx, symbol.Name)
			if err != nil {
				return "", err
			}
			token = template.String(export.Value)
		case symbol.Kind == template.ResourceSymbol && function != nil && strings.HasSuffix(function.Type, "::Function"):
			return p.groupOfFunction(ctx, n, live, function)
		}
	}
	arn, _ := token.Text()
	_, name, isFunction := strings.Cut(arn, ":function:")
	if !isFunction {
		return "", errors.New("its ServiceToken is not a Lambda function that kloi can find")
	}
	name, _, _ = strings.Cut(name, ":") // an alias or a version
	return p.groupOfNamed(ctx, n, name), nil
}

// templateHolding returns the desired template if it has the resource, or else
// the deployed one if that has.
func (p *Planner) templateHolding(ctx context.Context, n *node, live *liveStack, resourceID string) *template.Evaluated {
	if d := n.draft.Load(); d != nil && d.evaluated.Resource(resourceID) != nil {
		return d.evaluated
	}
	if d, err := p.deployedOf(ctx, n, live); err == nil && d.evaluated != nil && d.evaluated.Resource(resourceID) != nil {
		return d.evaluated
	}
	return nil
}

func (p *Planner) groupOfFunction(ctx context.Context, n *node, live *liveStack, function *template.Resource) (string, error) {
	if custom := function.Properties.Get("LoggingConfig").Get("LogGroup"); !custom.Absent() {
		if group, known := p.withPhysicalIDs(ctx, n, live, custom).Text(); known {
			return group, nil
		}
		return "", fmt.Errorf("the log group of %s cannot be worked out", function.ID)
	}
	name, err := live.physicalID(ctx, n, function.ID)
	if err != nil {
		return "", err
	}
	return "/aws/lambda/" + name, nil
}

// groupOfNamed looks for a function among the stacks that n needs, since only
// its template tells of a custom log group.
func (p *Planner) groupOfNamed(ctx context.Context, n *node, name string) string {
	for _, other := range n.region.claimed() {
		live := other.live.Load()
		if live.hollow() || !other.managed() {
			continue
		}
		d, err := p.deployedOf(ctx, other, live)
		if err != nil || d.evaluated == nil {
			continue
		}
		for _, function := range d.evaluated.Resources {
			if !strings.HasSuffix(function.Type, "::Function") || function.Properties.Get("LoggingConfig").Get("LogGroup").Absent() {
				continue
			}
			if id, _ := live.physicalID(ctx, other, function.ID); id == name {
				if group, err := p.groupOfFunction(ctx, other, live, function); err == nil {
					return group
				}
			}
		}
	}
	return "/aws/lambda/" + name
}

// checkLogsOf warns of a name in custom_resources that the template lacks.
func (d *draft) checkLogsOf() {
	var ids []string
	for _, resource := range d.evaluated.Resources {
		ids = append(ids, resource.ID)
	}
	for _, id := range d.n.def.CustomResources {
		if !slices.Contains(ids, id) {
			d.warn("custom_resources names %q, which is not among its resources%s", id, suggest.Hint(id, ids))
		}
	}
}
