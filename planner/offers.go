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
	// nested is the path of the nested stack that gives an export, and maybe says
	// that a condition is not decided.
	nested string
	maybe  bool
}

func (n *node) place() place { return place{n.key.Account, n.key.Region} }

// placeOf returns where an Fn::GetStackOutput looks.
func (n *node) placeOf(role, region string) place {
	return place{cmp.Or(accountOfRole(role), n.key.Account), cmp.Or(region, n.key.Region)}
}

// wants returns what a link names, and whether that name is known.
func (n *node) wants(link template.Link) (supply, bool) {
	name, known := link.Name.Text()
	if link.Kind == template.StackOutputSymbol {
		return supply{stackSupply, n.placeOf(link.Role, link.Region), name}, known
	}
	return supply{exportSupply, n.place(), name}, known
}

// makeOffers works out the stack's outputs, exports and SSM parameters.
func (d *draft) makeOffers(ctx context.Context) {
	d.outputs, d.offers = map[string]*offer{}, map[supply]*offer{}
	changes := map[string]template.OutputChange{}
	for _, change := range d.diff.Outputs {
		changes[change.Name] = change
		if change.After == nil {
			d.showOutput(ctx, change, &offer{})
		}
	}
	modified := map[string]template.ResourceChange{}
	for _, change := range d.diff.Resources {
		modified[change.ID] = change
	}
	formers := map[string]template.OutputChange{}
	for _, change := range d.diff.Outputs {
		if change.Before != nil {
			if name, known := change.Before.Export.Text(); known {
				formers[name] = change
			}
		}
	}
	walk(d.evaluated, func(prefix string, e *template.Evaluated) {
		for _, output := range e.Outputs {
			change, compared := changes[prefix+output.Name]
			if prefix != "" && !compared && output.Export.Absent() {
				continue
			}
			change.Name = prefix + output.Name // even if it could not be compared
			made := d.weighOutput(ctx, output, change)
			if prefix == "" {
				d.outputs[output.Name] = made
			}
			if change.Changed {
				d.showOutput(ctx, change, made)
			}
			// AWS goes by an export's name, which may have passed to another output.
			name, _ := output.Export.Text()
			if former, was := formers[name]; was && former.Name != change.Name && change.After != nil {
				former.After, former.Same = change.After, former.Before.Value.Equal(change.After.Value)
				made = d.weighOutput(ctx, output, former)
			}
			d.offerExport(ctx, strings.TrimSuffix(prefix, "."), output, made)
		}
		for _, resource := range e.Resources {
			if resource.Type == ssmParameterType {
				d.offerSSM(resource, modified[prefix+resource.ID])
			}
		}
	})
}

func (d *draft) offerExport(ctx context.Context, nested string, output template.Output, made *offer) {
	name, known := output.Export.Text()
	if !known && nested != "" && d.deployed != nil {
		name, known = d.p.withPhysicalIDs(ctx, d.n, d.live, output.Export).Text()
	}
	if !known {
		if !output.Export.Absent() {
			d.unnamedExports = append(d.unnamedExports, output.Export)
		}
		return
	}
	made.nested, made.maybe = nested, output.Maybe || undecided(d.evaluated, nested)
	export := supply{exportSupply, d.n.place(), name}
	if twin := d.offers[export]; twin == nil {
		d.offers[export] = made
	} else if d.plan.Work.Send {
		d.plan.foresee(!twin.maybe && !made.maybe, "it gives the export name %s twice, in %s and in %s, and only one may have it; change one",
			output.Export, partName(twin.nested), partName(nested))
	}
}

func partName(nested string) string {
	if nested == "" {
		return "its own outputs"
	}
	return "the nested stack " + nested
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
		if name, exported := d.nestedExport(ctx, change); exported {
			export, found, _ := d.n.region.export(ctx, name)
			was.Value, exists = export.Value, found
		}
		made.same = exists && was.Value == text && !made.value.Secret() && !strings.Contains(text, "?")
		made.certain = template.Mask(text) != was.Value && (change.Before == nil || !change.Before.Value.Secret())
		if before := change.Before; !exists && before != nil { // a nested stack's, which cannot be read
			made.certain = before.Value.Known() && !before.Value.Equal(made.value)
		}
	}
	return made
}

// nestedExport returns the name under which a nested stack's output is deployed.
func (d *draft) nestedExport(ctx context.Context, change template.OutputChange) (string, bool) {
	if change.Before == nil || !strings.Contains(change.Name, ".") {
		return "", false
	}
	return d.p.withPhysicalIDs(ctx, d.n, d.live, change.Before.Export).Text()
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
func (d *draft) showOutput(ctx context.Context, change template.OutputChange, made *offer) {
	var before, after template.Output
	if change.Before != nil {
		before = *change.Before
		if name, exported := d.nestedExport(ctx, change); exported {
			if known, readable := d.liveExport(ctx, name); readable {
				before.Value = known
			}
		} else if known, err := d.p.liveOutput(ctx, d.n, d.live, change.Name); err == nil {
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
	if !made.same {
		show(change.Name, before.Value, made.value)
	}
	if change.Before != nil && change.After != nil {
		show(change.Name+".Export", before.Export, after.Export)
		show(change.Name+".Description", optional(before.Description), optional(after.Description))
	}
}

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
