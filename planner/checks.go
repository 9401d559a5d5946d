package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// checkOwner guards against updating a stack that only shares the config's name.
func (d *draft) checkOwner(ctx context.Context) error {
	n, live := d.n, d.live
	if live == nil || live.Status == providers.ReviewInProgress {
		return nil
	}
	if live.ParentID != "" {
		d.block("it is nested in the stack %s, which manages it; drop it from the config", providers.NameInID(live.ParentID))
		return nil
	}
	d.plan.Adopted = !n.knows(live)
	if !n.selected || !d.plan.Adopted && !n.adoptable && d.plan.Action == Unchanged {
		return nil
	}
	holder, err := d.p.heldBy(ctx, n)
	switch {
	case err != nil:
		return err
	case holder.Workspace != "" && n.adoptable:
		d.plan.Adopted, n.claim = true, holder.Claim+1
		return nil
	case holder.Workspace != "":
		d.block("workspace %q holds the stack %s; give it another name in this workspace, or pass --adopt %s to take it over",
			holder.Workspace, n.key.Name, n.id)
		return nil
	case n.adoptable || !d.plan.Adopted:
		return nil
	}
	deployed, err := d.p.deployedOf(ctx, n, live)
	if err != nil || deployed.evaluated == nil || len(deployed.evaluated.Resources) == 0 {
		return err
	}
	if !slices.ContainsFunc(deployed.evaluated.Resources, func(r *template.Resource) bool {
		twin := d.evaluated.Resource(r.ID)
		return twin != nil && twin.Type == r.Type
	}) {
		d.block("a stack named %s already exists and shares no resource with %s, so it may be someone else's; "+
			"choose another name, or pass --adopt %s to take it over", n.key.Name, d.name, n.id)
	}
	return nil
}

// knows reports whether the state file holds this very stack.
func (n *node) knows(live *liveStack) bool {
	return n.record.Stack.ID == live.ID || n.record.Intent != nil && n.record.Intent.Kind == providers.Create
}

// checkStatus overrides the action where the stack's status has the last word.
func (d *draft) checkStatus(ctx context.Context) {
	plan, id := d.plan, d.n.id
	leaveToAWS := func(format string, args ...any) {
		d.doubt(format, args...)
		plan.Action, plan.Work.Send, plan.Work.Preview = Submit, true, true
		d.opaque, d.matchesLive = true, nil
	}
	switch status := plan.Status; {
	case d.deployed == nil || status.Healthy():
	case status.Busy():
		leaveToAWS("it is %s; apply waits for that to end, then plans again", status)
	case status == providers.CreateFailed || status == providers.UpdateFailed:
		leaveToAWS("it is %s, with only some of its resources in place", status)
		undo := "run `kloi recover " + id + "` to roll it back"
		if status == providers.CreateFailed {
			undo = "run `kloi destroy " + id + "` to start afresh"
		}
		if !d.n.def.DisableRollback {
			d.block("it is %s with rollback off; %s, or set disable_rollback = True to go on from here", status, undo)
		}
	case status == providers.UpdateRollbackFailed:
		d.blockStuck(ctx, "fix what failed and run `kloi recover %s`, with --skip for a resource that cannot be rolled back", id)
	case status == providers.RollbackFailed || status == providers.DeleteFailed:
		d.blockStuck(ctx, "fix what failed and run `kloi destroy %s` (--retain leaves a resource behind), then apply again", id)
	default:
		d.blockStuck(ctx, "repair it in the CloudFormation console")
	}
}

// blockStuck blocks a stack whose status allows no update, naming the resources at fault.
func (d *draft) blockStuck(ctx context.Context, wayOut string, args ...any) {
	var stuck []string
	resources, _ := d.live.resourcesOf(ctx, d.n, d.live.ID) // the status is reason enough
	for _, resource := range resources {
		if resource.Status.Failed() {
			stuck = append(stuck, fmt.Sprintf("%s (%s)", resource.ID, resource.Reason))
		}
	}
	at := ""
	if len(stuck) > 0 {
		at = ", stuck at " + list(stuck)
	}
	d.block("it is %s%s, which allows no update; %s", d.live.Status, at, fmt.Sprintf(wayOut, args...))
}

// checkResource foresees the changes that AWS refuses.
func (d *draft) checkResource(change template.ResourceChange) {
	replaced := change.Action == template.Replace || change.Action == template.MayReplace
	certain := change.Certain && change.Action == template.Replace
	switch {
	case change.OldType != "":
		d.plan.foresee(change.Certain && !d.opaque, "%s changes from %s to %s, and AWS lets no resource change its type; give the new one another logical id",
			change.ID, change.OldType, change.Type)
	case change.Refusal != nil:
		certain, refuses := change.Refusal.Certain && !d.opaque, "may refuse"
		if certain {
			refuses = "refuses"
		}
		d.plan.foresee(certain, "AWS %s to update %s: %s; undo that edit, or make a new resource under another logical id",
			refuses, change.ID, change.Refusal.Why)
	case replaced && change.FixedName != "":
		// After an update that stopped part way, the resource may not be as its template says.
		d.plan.foresee(certain && d.plan.Status.Healthy(), "%s must be replaced, which AWS refuses while it keeps the name %s; change or drop that name in the same edit",
			change.ID, change.FixedName)
	case replaced && d.n.def.DisableRollback:
		d.plan.foresee(false, "AWS replaces no resource, such as %s, while disable_rollback is set", change.ID)
	case change.Action == template.Add && change.UnknownType && strings.HasPrefix(change.Type, "AWS::") && len(d.template.Macros()) == 0:
		d.plan.foresee(false, "kloi does not know the type %s of %s; check its spelling", change.Type, change.ID)
	}
}

// checkNeeds blocks a stack that needs one which is absent and will stay so.
func (d *draft) checkNeeds() error {
	var errs []error
	needs := d.p.edges.Edges(d.n.id)
	for _, need := range needs {
		other := d.p.nodes[need.To]
		switch live := other.live.Load(); {
		case other.selected || d.p.offline && other.def.External:
		case other.unreadable != nil:
			errs = append(errs, fmt.Errorf("%s needs %s, which cannot be read: %w", d.n.id, other.id, other.unreadable))
		case !live.hollow() || d.p.guessed[need]:
		case other.def.External:
			d.block("it needs the external stack %s, which is not deployed in %s of account %s: %s", other.key.Name, other.key.Region, other.key.Account, need.Reason)
		default:
			d.block("it needs %s, which is not deployed: %s; apply %s too, or pass --with-deps", other.id, need.Reason, other.id)
		}
	}
	// A stack that goes first, or a hook, may yet write the parameter.
	mayAppear := len(d.n.def.Hooks[stack.BeforeApply]) > 0 || slices.ContainsFunc(needs, func(need edge) bool {
		other := d.p.nodes[need.To].upcoming()
		return other != nil && other.plan.Action != Unchanged
	})
	for _, name := range d.missingSSM {
		d.plan.foresee(!mayAppear, "it reads SSM parameter %s, which does not exist in %s; create it first", name, d.n.key.Region)
	}
	return errors.Join(errs...)
}
