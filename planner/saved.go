package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/planner/artifact"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

// Pin records all that one stack's plan rests on. It holds no secret.
type Pin struct {
	ID     string    `json:"id"`
	Key    state.Key `json:"key"`
	Action Action    `json:"action"`

	StackID string           `json:"stack_id,omitempty"`
	Status  providers.Status `json:"status,omitempty"`
	Updated time.Time        `json:"updated,omitzero"`

	// Inputs holds a hash of the template, of each parameter and so on, by the
	// name that a message would give it.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Imports holds a hash of each imported value that the plan had to look at.
	Imports map[string]string `json:"imports,omitempty"`
	Secrets *state.Digest     `json:"secrets,omitempty"`
}

// Pins returns what the plan rests on, for a saved plan.
func (p *Planner) Pins(plan *Plan) ([]Pin, error) {
	pins := []Pin{}
	for _, s := range filter(plan.Stacks, func(s *Stack) bool { return s.Action != Orphan }) {
		pin, secrets := p.pin(s)
		var err error
		if pin.Secrets, err = state.NewDigest(secrets); err != nil {
			return nil, err
		}
		pins = append(pins, pin)
	}
	return pins, nil
}

// ArtifactHolding returns the local artifact that a file at this absolute path
// would become a part of, or "".
func (p *Planner) ArtifactHolding(plan *Plan, path string) string {
	for _, s := range plan.Stacks {
		if d := p.nodes[s.ID].draft.Load(); d != nil {
			if at := slices.IndexFunc(d.objects, func(object artifact.Object) bool { return object.Holds(path) }); at >= 0 {
				return d.objects[at].Source
			}
		}
	}
	return ""
}

func (p *Planner) pin(s *Stack) (Pin, map[string]string) {
	n := p.nodes[s.ID]
	pin := Pin{ID: s.ID, Key: n.key, Action: s.Action, Inputs: map[string]string{}}
	if live := s.Work.Live; live != nil {
		pin.StackID, pin.Status, pin.Updated = live.ID, live.Status, live.Updated
	}
	d := n.draft.Load()
	if d == nil {
		return pin, nil
	}
	pin.Inputs["its template"] = d.templateHash()
	for name, value := range d.values {
		var wiring []string // which outputs an unknown value waits for
		for _, part := range d.configured[name].Text {
			if _, unknown := value.Cause(); unknown && part.Reference != nil {
				wiring = append(wiring, part.Reference.String())
			} else if unknown && !value.Secret() {
				wiring = append(wiring, part.Literal)
			}
		}
		pin.Inputs["parameter "+name] = hashOf(d.given[name].String(), value.String(), wiring, fmt.Sprint(slices.Contains(d.kept, name)))
	}
	for name, value := range d.lookups {
		pin.Inputs["the value of "+name] = hashOf(value)
	}
	pin.Imports = map[string]string{}
	for name, value := range d.imported {
		pin.Imports[name] = hashOf(value.String())
	}
	def, request := n.def, d.request
	var references []string
	for _, use := range def.References() {
		references = append(references, use.Place+use.String())
	}
	pin.Inputs["its settings"] = hashOf(request.Tags, request.Notifications, request.ServiceRole, request.Capabilities, request.Policy, references,
		fmt.Sprint(def.Tags == nil, def.Notifications == nil, def.Policy == nil, def.TerminationProtection == nil,
			request.Protected, request.DisableRollback, request.TimeoutMinutes, s.Work.Protect == nil, s.Work.Policy == nil))
	hooks := map[stack.Moment]string{}
	for moment, lines := range def.Hooks { // a plain hash would let a secret in one be guessed
		hooks[moment] = p.Secrets.Redact(strings.Join(lines, "\x00"))
	}
	pin.Inputs["its hooks"] = hashOf(hooks)
	return pin, d.digestible(true)
}

// CheckPins names all that has moved since a plan was saved.
func (p *Planner) CheckPins(plan *Plan, saved []Pin) error {
	left := map[string]Pin{}
	for _, pin := range saved {
		left[pin.ID] = pin
	}
	var errs []error
	for _, s := range filter(plan.Stacks, func(s *Stack) bool { return s.Action != Orphan }) {
		was, pinned := left[s.ID]
		delete(left, s.ID)
		moved := []string{"it was not in the saved plan"}
		if pinned {
			now, secrets := p.pin(s)
			moved = was.differences(now, secrets)
		}
		for _, what := range moved {
			errs = append(errs, fmt.Errorf("  %s: %s", s.ID, what))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		errs = append(errs, fmt.Errorf("  %s: it is no longer in the plan", id))
	}
	return errors.Join(errs...)
}

func (was Pin) differences(now Pin, secrets map[string]string) []string {
	if was.Key != now.Key {
		return []string{fmt.Sprintf("it was %s in %s of account %s, and is now %s in %s of account %s",
			was.Key.Name, was.Key.Region, was.Key.Account, now.Key.Name, now.Key.Region, now.Key.Account)}
	}
	var moved []string
	if was.StackID != now.StackID || was.Status != now.Status || !was.Updated.Equal(now.Updated) {
		moved = append(moved, "the live stack has changed")
	}
	for _, name := range sortedKeys(was.Inputs, now.Inputs) {
		if was.Inputs[name] != now.Inputs[name] {
			moved = append(moved, name+" changed")
		}
	}
	for _, name := range sortedKeys(was.Imports) {
		if hash, looked := now.Imports[name]; looked && hash != was.Imports[name] {
			moved = append(moved, "the export "+name+" changed")
		}
	}
	if !was.Secrets.Matches(secrets) {
		moved = append(moved, "a secret changed")
	}
	// A runner with less memory says submit where another could tell; both end the same.
	if len(moved) == 0 && was.Action != now.Action && was.Action != Submit && now.Action != Submit {
		moved = append(moved, fmt.Sprintf("its action was %s, and is now %s", was.Action, now.Action))
	}
	return moved
}
