package planner

import (
	"slices"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// ResourcesOf returns a change set's changes in a plan's terms.
func ResourcesOf(set providers.ChangeSet) []Resource {
	var resources []Resource
	for _, change := range set.Changes {
		resource := Resource{ID: change.Resource, Type: change.Type, Action: change.Action}
		// AWS does not list what is inside a nested stack that goes.
		unlisted := change.Type == template.NestedStackType && change.Action == template.Remove &&
			!slices.ContainsFunc(set.Changes, func(inner providers.Change) bool { return strings.HasPrefix(inner.Resource, change.Resource+".") })
		resource.weigh(holdsData(change.Type) || unlisted, change.Kept)
		if len(change.Forcing) > 0 {
			resource.Why = "AWS says so of " + list(change.Forcing)
		}
		resources = append(resources, resource)
	}
	return resources
}

// reconcile corrects AWS's verdict where the plan knows better. A change set says
// "conditional" of every reader of a changed resource, knows a resource's type
// and not its contents, and can overlook a value behind a dynamic reference.
func (d *draft) reconcile(verdict []Resource) []Resource {
	planned := map[string]Resource{}
	for _, resource := range d.plan.Resources {
		planned[resource.ID] = resource
	}
	whole := d.deployed.broken == nil && d.live.Status.Healthy() && !d.unread && !d.diff.Masked &&
		!d.expandsAnew() && !d.p.hidesSSMNames(d.evaluated, d.children)
	for i, theirs := range verdict {
		ours, written := planned[theirs.ID], resourceAt(d.evaluated, theirs.ID)
		switch {
		case theirs.Action == template.Modify && ours.DataLoss && d.restsOnForgottenSSM(theirs.ID):
			verdict[i] = ours
		case !whole:
		case theirs.Action == template.MayReplace && written != nil && written.Type == theirs.Type && (ours.ID == "" || ours.Action == template.Modify):
			verdict[i].Action, verdict[i].DataLoss = template.Modify, false
		case ours.Type == theirs.Type && ours.Destructive() && !ours.DataLoss && !ours.Kept:
			verdict[i].DataLoss = false
		}
	}
	// What goes with a nested stack is in the plan, if not in the change set.
	for _, theirs := range slices.Clone(verdict) {
		if theirs.Type == template.NestedStackType && theirs.Action == template.Remove {
			verdict = append(verdict, filter(d.plan.Resources, func(inner Resource) bool {
				return strings.HasPrefix(inner.ID, theirs.ID+".") && !slices.ContainsFunc(verdict, func(r Resource) bool { return r.ID == inner.ID })
			})...)
		}
	}
	return verdict
}

// restsOnForgottenSSM reports whether an SSM value of which the deployed one is
// not known could replace a resource.
func (d *draft) restsOnForgottenSSM(id string) bool {
	for _, change := range d.diff.Resources {
		if change.ID == id && slices.ContainsFunc(change.Properties, func(property template.PropertyChange) bool {
			return property.Replacement != template.Never && slices.ContainsFunc(property.Before.Symbols(), func(symbol template.Symbol) bool {
				return symbol.Kind == template.ParameterSymbol && isSSMLookup(symbol.Name)
			})
		}) {
			return true
		}
	}
	return false
}
