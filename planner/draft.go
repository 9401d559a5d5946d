package planner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// draft is one stack of the config, planned against one reading of it and of
// the stacks that it needs.
type draft struct {
	p     *Planner
	n     *node
	plan  *Stack
	reads *reads
	// again says that it was made during the run, so it may differ from what was shown.
	again bool
	// err is a fault in the config or the template, or a read that failed.
	err error

	live *liveStack
	// deployed is nil when the stack is to be created.
	deployed *deployed

	source
	parameters
	settings
	evaluated *template.Evaluated
	// rewritten says that a macro may change any of it.
	rewritten bool
	// own is what one part of the stack makes for another.
	own map[template.Symbol]template.Value
	// children holds the nested templates by path, and lookups the values that
	// AWS will fetch.
	children, lookups map[string]string
	// secretLookups go into the digest, and not into the record.
	secretLookups        map[string]string
	ssmReads, missingSSM []string
	// imported holds the imports' values, if the comparison needed them.
	imported map[string]template.Value
	// waiting says that part of the request is not known yet.
	waiting bool

	diff template.Diff
	// rotated says that a secret differs; unverified names those that may.
	rotated    bool
	unverified []string
	// unread says that something could not be read, so that what AWS said of the
	// same request before tells nothing now.
	unread bool
	// opaque says that any resource may change, whatever the diff holds.
	opaque bool
	// matchesLive is the reading whose template is known to equal this one.
	matchesLive *liveStack

	outputs map[string]*offer
	offers  map[supply]*offer
	// unnamedExports are the names of exports, where those are not known yet.
	unnamedExports []template.Value
	// newNames are the fixed names that it gives to new resources.
	newNames []bearer
}

// makeDraft plans one stack. The stacks that it needs must have been planned.
func (p *Planner) makeDraft(ctx context.Context, n *node, r *reads) *draft {
	d := &draft{
		p: p, n: n, plan: n.newStack(), reads: r, live: n.live.Load(),
		lookups: map[string]string{}, secretLookups: map[string]string{}, imported: map[string]template.Value{},
	}
	if d.err = n.unreadable; d.err == nil {
		d.err = d.fill(ctx)
	}
	if d.err == nil && d.plan.Work.Send && d.forgetMovedChildren(ctx) {
		return p.makeDraft(ctx, n, r)
	}
	return d
}

func (d *draft) fill(ctx context.Context) error {
	if !d.live.hollow() {
		var err error
		if d.deployed, err = d.p.deployedOf(ctx, d.n, d.live); err != nil {
			return err
		}
	}
	if err := d.loadSource(ctx); err != nil {
		return err
	}
	mistakes := errors.Join(d.checkRepeats(), d.resolveParameters(ctx), d.resolveSettings(ctx))
	if err := d.evaluate(ctx); err != nil || mistakes != nil {
		return errors.Join(mistakes, err, d.checkCapabilities())
	}
	if err := d.compare(ctx); err != nil {
		return err
	}
	if err := d.compareSettings(ctx); err != nil {
		return err
	}
	if d.diff.Changed() || d.updatesSettings || d.p.resubmit || len(d.plan.Reasons) > 0 {
		d.checkChildParameters(ctx)
	}
	d.decide(ctx)
	d.makeOffers(ctx)
	return errors.Join(d.checkOwner(ctx), d.prepare(ctx))
}

func (d *draft) evaluate(ctx context.Context) error {
	inputs := template.Inputs{
		Account: d.n.key.Account, Region: d.n.key.Region, StackName: d.n.key.Name,
		Parameters: d.values, Notifications: d.request.Notifications,
	}
	if d.deployed != nil {
		inputs.StackID = d.live.ID
		if d.n.def.Notifications == nil {
			inputs.Notifications = d.live.Notifications
		}
	}
	var err error
	d.evaluated, d.children, err = d.p.evaluateWhole(d.template, inputs, func(path string, address template.Value) (string, error) {
		return d.child(ctx, path, address)
	})
	if err != nil {
		if len(d.plan.Blockers) > 0 { // a value that breaks a constraint is the likelier cause
			return d.plan.Err()
		}
		return d.templateError(err)
	}
	for _, rule := range d.evaluated.BrokenRules {
		d.block("%s: %v", d.name, &rule)
	}
	d.own, d.rewritten = ownSupplies(d.evaluated), d.p.rewritten(d.template, d.children)
	return nil
}

func (d *draft) checkCapabilities() error {
	var missing []string
	for _, t := range d.p.templates(d.template, d.children) {
		missing = append(missing, t.MissingCapabilities(d.n.def.Capabilities)...)
	}
	if slices.Sort(missing); len(missing) == 0 {
		return nil
	}
	return d.configError(`%s needs capabilities that the stack does not grant; add "%s" to its capabilities`,
		d.name, strings.Join(slices.Compact(missing), `", "`))
}

// decide settles the stack's action.
func (d *draft) decide(ctx context.Context) {
	plan := d.plan
	switch {
	case d.deployed == nil:
		plan.Action, plan.Reasons = Create, nil
		if plan.Status == providers.RollbackComplete {
			plan.Action = Recreate
		}
	case d.wasDeclined():
		if d.definite() {
			d.warn("CloudFormation found nothing to update in this edit and did not take it; it will go with the next real change")
		}
		d.settle()
	case len(plan.Reasons) > 0 && (d.opaque || !d.definite()):
		plan.Action = Submit
	case d.diff.Changed() || d.updatesSettings:
		plan.Action = Update
	default:
		d.settle()
	}
	if plan.Action == Unchanged && d.p.resubmit && d.n.selected {
		plan.Action, plan.Reasons = Submit, []string{"--resubmit was given"}
		d.opaque = len(d.template.Macros()) > 0 || d.expandsAnew()
	}
	if plan.Action == Update && d.p.hidesSSMNames(d.evaluated, d.children) {
		d.doubt("the update reads again an SSM parameter whose name is secret or not known yet")
	}
	if plan.Action == Update && len(plan.Reasons) == 0 && d.expandsAnew() {
		d.doubt("the update has AWS run a macro or fetch an application again, and the result may be new")
	}
	plan.Work.Send = plan.Action != Unchanged
	plan.Work.Preview = len(plan.Reasons) > 0
	if plan.Action == Unchanged && len(plan.Settings) > 0 {
		plan.Action = Update
	}
	d.checkStatus(ctx)
}

// definite reports whether something changes, whatever the doubts turn out to be.
func (d *draft) definite() bool {
	return d.updatesSettings || d.rotated && d.diff.Changed() ||
		slices.ContainsFunc(d.diff.Resources, func(r template.ResourceChange) bool { return r.Certain })
}

// settle records that the deployed template is as good as the desired one.
func (d *draft) settle() {
	d.matchesLive, d.diff, d.opaque = d.live, template.Diff{}, false
	d.plan.Reasons, d.plan.Parameters = nil, []Change{}
	d.plan.Settings = filter(d.plan.Settings, func(c Change) bool { return c.Key == protectionKey || c.Key == policyKey })
}

// prepare fills in the rest of the plan, once its action is known.
func (d *draft) prepare(ctx context.Context) error {
	plan, hooks := d.plan, d.n.def.Hooks
	plan.secrets, plan.desiredText, plan.Work.draft = d.p.Secrets, d.template.Text, d
	if d.deployed != nil {
		plan.deployedText = d.deployed.from.Template
	}
	for _, change := range d.diff.Resources {
		plan.Resources = append(plan.Resources, newResource(change))
		d.checkResource(change)
	}
	d.checkOwnNames(ctx)
	if plan.Action != Unchanged {
		plan.Hooks = hooksAt(hooks, stack.BeforeApply, stack.AfterApply)
	} else if d.n.record.OwesHook {
		plan.Hooks = hooksAt(hooks, stack.AfterApply)
	}

	if !plan.Work.Send {
		return nil
	}
	if err := errors.Join(plan.Deliver(ctx), d.checkCapabilities()); err != nil {
		return err
	}
	if d.rotated && len(d.deployed.from.Secrets.Keys) > 1 {
		d.warn("at least one of its secrets has changed, and state cannot tell which, so each is shown as a possible change: %s",
			list(d.deployed.from.Secrets.Keys))
	}
	d.checkLogsOf()
	d.checkChildren()
	for _, warning := range slices.Concat(d.template.Warnings, d.evaluated.Warnings()) {
		d.warn("%s: %v", d.name, &warning)
	}
	return nil
}

func hooksAt(hooks stack.Hooks, moments ...stack.Moment) []Hook {
	var found []Hook
	for _, moment := range moments {
		for _, line := range hooks[moment] {
			found = append(found, Hook{moment, line})
		}
	}
	return found
}
