package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kloi/kloi/graph/suggest"
	"github.com/kloi/kloi/providers/template"
)

const ssmParameterType = "AWS::SSM::Parameter"

// supply is a name by which one stack can use another.
type supply struct {
	kind supplyKind
	place
	name string
}

type supplyKind uint8

const (
	exportSupply supplyKind = iota
	stackSupply
	ssmSupply
)

// offer is a value that a stack will give to others once it is applied.
type offer struct {
	// same says that the deployed value stays; value is then not set.
	same bool
	// value is known or unknown, and never symbolic: symbols belong to one stack.
	value template.Value
	// certain says that it will differ from the deployed value.
	certain bool
	// secret marks an SSM value that is built from one, even if it stays the same.
	secret bool
}

func (n *node) place() place { return place{n.key.Account, n.key.Region} }

// placeOf returns where an Fn::GetStackOutput looks.
func (n *node) placeOf(role, region string) place {
	return place{cmp.Or(accountOfRole(role), n.key.Account), cmp.Or(region, n.key.Region)}
}

// makeOffers works out the stack's outputs, exports and SSM parameters.
func (d *draft) makeOffers(ctx context.Context) {
	d.outputs, d.offers = map[string]*offer{}, map[supply]*offer{}
	changes := map[string]template.OutputChange{}
	for _, change := range d.diff.Outputs {
		changes[change.Name] = change
		if change.After == nil && !strings.Contains(change.Name, ".") {
			d.showOutput(ctx, change, template.Value{})
		}
	}
	modified := map[string]template.ResourceChange{}
	for _, change := range d.diff.Resources {
		modified[change.ID] = change
	}
	var visit func(evaluated *template.Evaluated, prefix string)
	visit = func(evaluated *template.Evaluated, prefix string) {
		for _, output := range evaluated.Outputs {
			if prefix == "" || !output.Export.Absent() {
				d.offerOutput(ctx, prefix, output, changes[prefix+output.Name])
			}
		}
		for _, resource := range evaluated.Resources {
			if resource.Child != nil {
				visit(resource.Child, prefix+resource.ID+".")
			} else if resource.Type == ssmParameterType {
				d.offerSSM(resource, modified[prefix+resource.ID])
			}
		}
	}
	visit(d.evaluated, "")
}

func (d *draft) offerOutput(ctx context.Context, prefix string, output template.Output, change template.OutputChange) {
	made := d.weighOutput(ctx, output, change)
	if prefix == "" {
		d.outputs[output.Name] = made
		if change.Changed {
			d.showOutput(ctx, change, made.value)
		}
	}
	name, known := output.Export.Text()
	if !known && prefix != "" && d.deployed != nil {
		name, known = d.p.withPhysicalIDs(ctx, d.n, d.live, output.Export).Text()
	}
	if !known {
		if !output.Export.Absent() {
			d.unnamedExports = append(d.unnamedExports, output.Export)
		}
		return
	}
	// AWS goes by an export's name, which may have passed to another output.
	for _, former := range d.diff.Outputs {
		if former.Name != change.Name && former.Before != nil && change.After != nil && former.Before.Export.Equal(output.Export) {
			made = d.weighOutput(ctx, output, template.OutputChange{
				Name: former.Name, Before: former.Before, After: change.After, Same: former.Before.Value.Equal(change.After.Value),
			})
		}
	}
	d.offers[supply{exportSupply, d.n.place(), name}] = made
}

// weighOutput sets what an output will be against the deployed one that the change names.
func (d *draft) weighOutput(ctx context.Context, output template.Output, change template.OutputChange) *offer {
	doubtful := d.opaque && !output.Value.Known() || d.diff.Masked && restsOnNonASCII(d.evaluated, output.Value)
	if d.matchesLive != nil || change.Same && !doubtful {
		return &offer{same: true}
	}
	secret := holdsSecret(d.evaluated, output.Value)
	if change.After != nil {
		output = *change.After
	}
	made := &offer{value: d.seal(d.compute(ctx, output.Value), output.Name)}
	if secret {
		made.value = made.value.AsSecret()
	}
	cause, _ := made.value.Cause()
	made.certain = cause.Certain
	if text, known := made.value.Text(); known && d.deployed != nil {
		was, exists := d.live.Outputs[change.Name]
		made.same = exists && was.Value == text && !made.value.Secret() && !strings.Contains(text, "?")
		made.certain = template.Mask(text) != was.Value && (change.Before == nil || !change.Before.Value.Secret())
		if before := change.Before; !exists && before != nil { // an output of a nested stack
			made.certain = before.Value.Known() && !before.Value.Equal(made.value)
		}
	}
	return made
}

// compute fills in what the deployed stack already knows of a value.
func (d *draft) compute(ctx context.Context, value template.Value) template.Value {
	if _, unknown := value.Cause(); unknown || value.Known() || d.deployed == nil || d.opaque {
		return value
	}
	for _, twin := range d.deployed.evaluated.Outputs {
		if twin.Value.Equal(value) && !value.Secret() {
			if known, err := d.p.liveOutput(ctx, d.n, d.live, twin.Name); err == nil {
				return known
			}
		}
	}
	return d.p.withPhysicalIDs(ctx, d.n, d.live, value)
}

// seal makes a value fit to leave the stack, by turning its symbols into unknowns.
func (d *draft) seal(value template.Value, name string) template.Value {
	unknown := pending(d.n.id + "." + name)
	sealed, err := value.Resolve(func(template.Symbol) (template.Value, bool) { return unknown, true })
	if _, scalar := sealed.Text(); err != nil || sealed.Known() && !scalar || sealed.Absent() || sealed.Secret() && !value.Reveals() {
		sealed = unknown
	}
	if value.Reveals() {
		return sealed.AsSecret()
	}
	return sealed
}

func (d *draft) offerSSM(resource *template.Resource, change template.ResourceChange) {
	name, known := resource.Properties.Get("Name").Text()
	if !known {
		return
	}
	made := &offer{same: change.Action == "" && !d.opaque && d.deployed != nil, secret: resource.Properties.Get("Value").Secret()}
	if !made.same {
		value := resource.Properties.Get("Value")
		at := slices.IndexFunc(change.Properties, func(p template.PropertyChange) bool { return p.Path == "Value" })
		if at >= 0 {
			value = change.Properties[at].After
		}
		made.same, made.value = at < 0 && change.Action == template.Modify && !d.opaque, d.seal(value, resource.ID)
	}
	d.offers[supply{ssmSupply, d.n.place(), name}] = made
}

// showOutput adds what changes about an output to the plan.
func (d *draft) showOutput(ctx context.Context, change template.OutputChange, value template.Value) {
	var before, after template.Output
	if change.Before != nil {
		before = *change.Before
		if known, err := d.p.liveOutput(ctx, d.n, d.live, change.Name); err == nil {
			before.Value = known
		}
	}
	if change.After != nil {
		after = *change.After
	}
	show := func(key string, before, after template.Value) {
		if !before.Equal(after) {
			d.plan.Outputs = append(d.plan.Outputs, newChange(key, before, after))
		}
	}
	if made := d.outputs[change.Name]; made == nil || !made.same {
		show(change.Name, before.Value, value)
	}
	if change.Before != nil && change.After != nil {
		show(change.Name+".Export", before.Export, after.Export)
		show(change.Name+".Description", optional(before.Description), optional(after.Description))
	}
}

// hasMacroOutputs reports whether a macro could add outputs. AWS's own add none.
func (d *draft) hasMacroOutputs() bool {
	return slices.ContainsFunc(d.template.Macros(), func(name string) bool {
		return !strings.HasPrefix(name, "AWS::Serverless") && !strings.HasPrefix(name, "AWS::SecretsManager")
	})
}

// nests reports whether the stack has nested stacks.
func (d *draft) nests() bool {
	return slices.ContainsFunc(d.evaluated.Resources, func(r *template.Resource) bool {
		return r.Type == template.NestedStackType || r.Type == applicationType
	})
}

// hidesOutputs reports whether the stack may export what its template does not show.
func (d *draft) hidesOutputs() bool { return d.hasMacroOutputs() || hasOpaqueChild(d.evaluated) }

// lacks explains why the stack will certainly not have an output, or returns nil.
func (d *draft) lacks(key string) error {
	switch {
	case d.outputs[key] != nil:
		return nil
	case slices.Contains(d.template.OutputNames(), key):
		return fmt.Errorf("output %s of %s is switched off by its condition; turn it on, or drop the reference", key, d.n.id)
	case d.hasMacroOutputs() || d.waiting && len(d.template.Macros()) == 0 && d.template.MayOutput(key):
		return nil // a macro may make it, or a loop over what is not known yet
	}
	return fmt.Errorf("stack %s has no output %q%s", d.n.id, key, suggest.Hint(key, sortedKeys(d.outputs)))
}
