package project

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// Those who check.
const (
	byKloi           = "kloi"
	byCloudFormation = "CloudFormation"
	byLint           = "cfn-lint"
)

// CheckOptions say which stacks to check, and how.
type CheckOptions struct {
	// Stacks are ids or globs; none means all.
	Stacks []string
	// Offline leaves CloudFormation's own check out.
	Offline bool
}

// Finding is one thing that a check found.
type Finding struct {
	Stack string `json:"stack"`
	// By is "kloi", "CloudFormation" or "cfn-lint".
	By      string `json:"by"`
	Warning bool   `json:"warning,omitempty"`
	Message string `json:"message"`
}

// Checked is the result of a check.
type Checked struct {
	Stacks   []string  `json:"stacks"`
	By       []string  `json:"by"`
	Findings []Finding `json:"findings"`
}

// Check validates templates, parameters and references by itself, then through
// CloudFormation, and with cfn-lint if that is on PATH. An error means that
// checking was not possible; what is wrong with a stack is a finding.
func (p *Project) Check(ctx context.Context, options CheckOptions) (checked *Checked, err error) {
	defer p.hide(&err)
	s, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	// With no state, every stack is planned as a create, and so checked in full.
	inputs := s.inputs(nil)
	if !options.Offline {
		pool, err := p.accounts()
		if err != nil {
			return nil, err
		}
		inputs.Templates = func(target providers.Target) planner.TemplateReader { return pool.Provider(target) }
	}
	sound, faults, err := planner.New(inputs).Faults(ctx, options.Stacks)
	if err != nil {
		return nil, err
	}
	checked = &Checked{By: []string{byKloi}, Findings: []Finding{}}
	add := func(id, by string, warning bool, messages ...string) {
		for _, message := range messages {
			checked.Findings = append(checked.Findings, Finding{id, by, warning, p.Redact(message)})
		}
	}
	for _, fault := range faults {
		checked.Stacks = append(checked.Stacks, fault.ID)
		add(fault.ID, byKloi, fault.Unchecked, strings.Split(fault.Err.Error(), "\n")...)
	}
	for _, stack := range sound {
		checked.Stacks = append(checked.Stacks, stack.ID)
		add(stack.ID, byKloi, false, stack.Blockers...)
		add(stack.ID, byKloi, true, stack.Warnings...)
	}
	slices.Sort(checked.Stacks)

	if !options.Offline {
		findings, err := p.validate(ctx, sound)
		if err != nil {
			return nil, fmt.Errorf("%w\n--offline checks without AWS", err)
		}
		checked.By, checked.Findings = append(checked.By, byCloudFormation), append(checked.Findings, findings...)
	}
	if program, err := exec.LookPath(byLint); err == nil && len(sound) > 0 {
		findings, err := lint(ctx, program, sound)
		if err != nil {
			add(sound[0].ID, byLint, true, "cfn-lint did not run: "+err.Error())
		} else {
			checked.By, checked.Findings = append(checked.By, byLint), append(checked.Findings, findings...)
		}
	}
	slices.SortStableFunc(checked.Findings, func(a, b Finding) int { return strings.Compare(a.Stack, b.Stack) })
	return checked, ctx.Err()
}

// validate calls ValidateTemplate for each stack whose template needs no upload.
func (p *Project) validate(ctx context.Context, stacks []*planner.Stack) ([]Finding, error) {
	errs := make([]error, len(stacks))
	var wg sync.WaitGroup
	for i, s := range stacks {
		if len(s.Template()) <= template.MaxInlineBytes {
			wg.Go(func() {
				errs[i] = p.pool.Provider(s.Work.Target).Validate(ctx, providers.TemplateSource{Body: s.Template()})
			})
		}
	}
	wg.Wait()
	var findings []Finding
	for i, s := range stacks {
		switch err := errs[i]; {
		case len(s.Template()) > template.MaxInlineBytes:
			findings = append(findings, Finding{s.ID, byCloudFormation, true, "the template is too large to validate without an upload; `kloi plan --verify` has AWS read it"})
		case errors.Is(err, providers.ErrInvalid):
			findings = append(findings, Finding{s.ID, byCloudFormation, false, p.Redact(err.Error())})
		case err != nil:
			return nil, fmt.Errorf("%s: %w", s.ID, err)
		}
	}
	return findings, nil
}
