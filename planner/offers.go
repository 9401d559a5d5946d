package planner

import (
	"cmp"
	"context"
	"slices"
	"strings"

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
	// that a condition or a macro has yet to decide on it.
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
	// The changes by an output's name, and by the name that it is exported under today.
	changes, formers := map[string]template.OutputChange{}, map[string]template.OutputChange{}
	for _, change := range d.diff.Outputs {
		if changes[change.Name] = change; change.After == nil {
			d.showOutput(ctx, change, &offer{})
		}
		if change.Before != nil {
			if name, known := change.Before.Export.Text(); known {
				formers[name] = change
			}
		}
	}
	modified := map[string]template.ResourceChange{}
	for _, change := range d.diff.Resources {
		modified[change.ID] = change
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
			d.offerExport(ctx, strings.TrimSuffix(prefix, "."), output, change, made)
		}
		for _, resource := range e.Resources {
			if resource.Type == ssmParameterType {
				d.offerSSM(resource, modified[prefix+resource.ID])
			}
		}
	})
}

func (d *draft) offerExport(ctx context.Context, nested string, output template.Output, change template.OutputChange, made *offer) {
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
	if made.same && d.matchesLive == nil {
		if _, had := d.deployed.exports[name]; !had { // the output stays, but its importers cannot read it yet
			made = &offer{value: d.foretell(ctx, output, change)}
		}
	}
	made.nested, made.maybe = nested, output.Maybe || d.rewritten || undecided(d.evaluated, nested)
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

func (d *draft) offerSSM(resource *template.Resource, change template.ResourceChange) {
	name, known := resource.Properties.Get("Name").Text()
	if !known {
		return
	}
	value := resource.Properties.Get("Value")
	at := slices.IndexFunc(change.Properties, func(p template.PropertyChange) bool { return p.Path == "Value" })
	stays := change.Action == "" && d.deployed != nil || change.Action == template.Modify && at < 0
	made := &offer{same: stays && !d.opaque && !d.mayHideEdit(value), secret: value.Secret()}
	if at >= 0 {
		value = change.Properties[at].After
	}
	if !made.same {
		made.value = d.seal(value, resource.ID)
	}
	d.offers[supply{ssmSupply, d.n.place(), name}] = made
}
