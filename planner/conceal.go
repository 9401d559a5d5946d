package planner

import (
	"context"
	"slices"
	"strings"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// LearnSecrets tells Secrets what the config gives to a stack's NoEcho
// parameters, for a command that shows AWS's messages without planning.
func (p *Planner) LearnSecrets(id string) {
	n := p.nodes[id]
	if !n.managed() {
		return
	}
	source, _ := n.def.Template()
	parsed, err := p.parse(source.Text)
	for key, parameter := range n.def.Parameters {
		// Without a template to ask, any of them may be secret.
		if len(parameter.Text) == 1 && (err != nil || slices.ContainsFunc(parsed.Parameters, func(declared template.Parameter) bool {
			return declared.NoEcho && strings.EqualFold(declared.Name, key)
		})) {
			p.Secrets.Add(parameter.Text[0].Literal)
		}
	}
}

// HideSecretDrift hides the values of drifted properties that are built from a
// NoEcho parameter, which AWS shows in clear.
func (p *Planner) HideSecretDrift(ctx context.Context, id string, drifts []providers.Drift) {
	if len(drifts) == 0 {
		return
	}
	n := p.nodes[id]
	live := n.live.Load()
	d, err := p.deployedOf(ctx, n, live)
	for _, drift := range drifts {
		var resource *template.Resource
		if err == nil {
			resource = resourceAt(d.evaluated, drift.Resource)
		}
		for i, difference := range drift.Differences {
			property, _, _ := strings.Cut(strings.TrimPrefix(difference.Path, "/"), "/")
			if resource == nil && hasHidden(live) || resource != nil && resource.Properties.Get(property).Secret() {
				drift.Differences[i].Expected, drift.Differences[i].Actual = hidden, hidden
			}
		}
	}
}

// redact takes secrets out of the prose of a plan that is to be shown. It can hold
// AWS's messages, and names that are built from one.
func (p *Planner) redact(s *Stack) {
	for _, notes := range [][]string{s.Blockers, s.Reasons, s.Warnings} {
		for i, note := range notes {
			notes[i] = p.Secrets.Redact(note)
		}
	}
	for i, hook := range s.Hooks { // those that run come from Again
		s.Hooks[i].Line = p.Secrets.Redact(hook.Line)
	}
}
