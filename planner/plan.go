// Package planner turns what is desired, what is remembered and what is live
// into a plan, which is plain data. It is handed only readers, so planning
// writes nothing.
package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// Format is the version of a plan's JSON form.
const Format = 1

// Plan is what an apply or a destroy would do. Its JSON form holds no secret.
type Plan struct {
	Format    int    `json:"format"`
	Workspace string `json:"workspace,omitempty"`
	// Stacks stand in the order of work, with orphans that stay at the end.
	Stacks []*Stack `json:"stacks"`
	// Unselected names the stacks that matter to this plan but are left alone.
	Unselected []Note `json:"unselected,omitempty"`
}

// Note says something of a stack, as the rest of a sentence that its id begins.
type Note struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Action is what happens to a stack.
type Action string

// The actions of a stack.
const (
	Create Action = "create"
	Update Action = "update"
	// Recreate deletes a stack whose first create rolled back, and creates it.
	Recreate  Action = "recreate"
	Delete    Action = "delete"
	Unchanged Action = "unchanged"
	// Submit means that only AWS can tell whether anything changes.
	Submit Action = "submit"
	// Orphan is a stack that was dropped from the config, and stays.
	Orphan Action = "orphan"
	// Blocked is a stack whose operation is certain to fail.
	Blocked Action = "blocked"
)

// Stack is the plan for one stack.
type Stack struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Account string `json:"account"`
	Region  string `json:"region"`
	Action  Action `json:"action"`
	// Layer counts from 0.
	Layer int `json:"layer"`
	// DependsOn names the stacks of this plan that go first.
	DependsOn []string `json:"depends_on"`
	// Status is the live status, and empty if the stack does not exist.
	Status providers.Status `json:"status,omitempty"`
	// Adopted marks a live stack that the state file does not know yet.
	Adopted bool `json:"adopted,omitempty"`

	// Blockers give each certain failure, with the way out.
	Blockers []string `json:"blockers,omitempty"`
	// Reasons say what only AWS can tell. With any, Resources may be incomplete.
	Reasons  []string `json:"reasons,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	Parameters []Change `json:"parameters"`
	// Settings have keys such as "tags.team" and "termination_protection".
	Settings  []Change   `json:"settings,omitempty"`
	Resources []Resource `json:"resources"`
	Outputs   []Change   `json:"outputs,omitempty"`
	// Hooks are those that would run.
	Hooks []Hook `json:"hooks,omitempty"`
	// Verdict is AWS's own, when it was asked for.
	Verdict *Verdict `json:"verdict,omitempty"`

	// Work is for the executor. It holds secrets.
	Work *Work `json:"-"`

	deployedText, desiredText string
	secrets                   *Secrets
}

// Change is a value before and after. A side is nil if the value is absent
// there, secret, or not yet known.
type Change struct {
	Key    string  `json:"key"`
	Before *string `json:"before"`
	After  *string `json:"after"`
	// Unknown says that After is known only after apply, and Cause why.
	Unknown bool   `json:"unknown,omitempty"`
	Cause   string `json:"cause,omitempty"`
	Secret  bool   `json:"secret,omitempty"`
	// Replaces is set on a property that forces a replacement, or may.
	Replaces template.Replacement `json:"replaces,omitempty"`
}

// Resource is what happens to one resource.
type Resource struct {
	// ID is a logical id, as Parent.Child.Resource inside nested stacks.
	ID     string          `json:"id"`
	Type   string          `json:"type"`
	Action template.Action `json:"action"`
	// Possible says that it happens only if a value not yet known differs.
	Possible bool `json:"possible,omitempty"`
	// Why completes "is replaced because ..." or "changes because ...".
	Why string `json:"why,omitempty"`
	// DataLoss marks a resource that holds data and is replaced, may be, or is
	// removed with no policy to keep it.
	DataLoss bool `json:"data_loss"`
	// Kept says that a Retain or Snapshot policy saves the resource that goes.
	Kept bool `json:"kept,omitempty"`
	// UnknownEffect says that kloi has no schema for the type.
	UnknownEffect bool     `json:"unknown_effect,omitempty"`
	Properties    []Change `json:"properties,omitempty"`
}

// Destructive reports whether the resource is, or may be, removed or replaced.
func (r Resource) Destructive() bool {
	return r.Action != template.Add && r.Action != template.Modify
}

// Hook is a shell line and when it runs.
type Hook struct {
	When stack.Moment `json:"when"`
	Line string       `json:"line"`
}

// Verdict is what a change set said of a stack.
type Verdict struct {
	// Unavailable says why AWS was not asked, or gave no answer.
	Unavailable string     `json:"unavailable,omitempty"`
	Changes     bool       `json:"changes"`
	Resources   []Resource `json:"resources,omitempty"`
}

// Template returns the text that the stack is to run.
func (s *Stack) Template() string { return s.desiredText }

// Pending reports whether carrying out the plan would do anything to the stack.
func (s *Stack) Pending() bool {
	return s.Action != Orphan && (s.Action != Unchanged || len(s.Hooks) > 0)
}

// Pending reports whether carrying out the plan would do anything.
func (p *Plan) Pending() bool { return slices.ContainsFunc(p.Stacks, (*Stack).Pending) }

// Count returns how many stacks have the action.
func (p *Plan) Count(action Action) (count int) {
	for _, s := range p.Stacks {
		if s.Action == action {
			count++
		}
	}
	return count
}

// Destructive reports whether the plan removes or replaces anything, or may.
func (p *Plan) Destructive() bool {
	return slices.ContainsFunc(p.Stacks, func(s *Stack) bool {
		return s.Action == Delete || slices.ContainsFunc(s.Resources, Resource.Destructive)
	})
}

// Loss is data that a plan destroys, or may.
type Loss struct {
	// Address is STACK.Resource, as --allow-data-loss takes it.
	Address  string
	Stack    string
	Resource Resource
	Certain  bool
}

// Losses lists the data that the plan destroys or may destroy.
func (p *Plan) Losses() []Loss {
	var losses []Loss
	for _, s := range p.Stacks {
		losses = append(losses, lossesOf(s.ID, s.Resources)...)
	}
	return losses
}

func lossesOf(id string, resources []Resource) []Loss {
	var losses []Loss
	for _, r := range resources {
		if r.DataLoss {
			losses = append(losses, Loss{id + "." + r.ID, id, r, !r.Possible && r.Action != template.MayReplace})
		}
	}
	return losses
}

// Err returns the blockers of every stack as one error, or nil.
func (p *Plan) Err() error {
	var errs []error
	for _, s := range p.Stacks {
		errs = append(errs, s.Err())
	}
	return errors.Join(errs...)
}

// Err returns the stack's blockers as one error, or nil.
func (s *Stack) Err() error {
	var errs []error
	for _, blocker := range s.Blockers {
		errs = append(errs, fmt.Errorf("%s is blocked: %s", s.ID, blocker))
	}
	return errors.Join(errs...)
}
