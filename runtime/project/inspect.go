package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kloi/kloi/graph"
	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/planner"
)

// Show returns a stack's rendered template. It needs credentials only for a
// template that is in S3.
func (p *Project) Show(ctx context.Context, pattern string) (text string, err error) {
	defer p.hide(&err)
	loaded, err := p.config(ctx)
	if err != nil {
		return "", err
	}
	s := &session{Project: p, stacks: loaded.Stacks}
	from := planner.New(s.inputs(nil))
	id, err := from.Find(pattern)
	if err != nil {
		return "", err
	}
	def := loaded.Stacks[slices.IndexFunc(loaded.Stacks, func(def *stack.Definition) bool { return def.ID == id })]
	if source, err := def.Template(); err != nil || source.URL == "" {
		return source.Text, err
	}
	if from, err = s.planner(nil); err != nil {
		return "", err
	}
	return from.Rendered(ctx, id)
}

// Graph returns the stacks' ids and what each needs, with no network.
func (p *Project) Graph(ctx context.Context) (g *graph.Graph[string], err error) {
	defer p.hide(&err)
	s, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	return s.offline().Graph(ctx)
}

// Output is one output. The Value of a secret one is empty.
type Output struct {
	Key         string `json:"key"`
	Value       string `json:"value"`
	Secret      bool   `json:"secret,omitempty"`
	Export      string `json:"export,omitempty"`
	Description string `json:"description,omitempty"`
	// Damaged says that AWS may have put "?" for non-ASCII text.
	Damaged bool `json:"damaged,omitempty"`
}

// Outputs returns a deployed stack's outputs, sorted by key.
func (p *Project) Outputs(ctx context.Context, pattern string) (outputs []Output, err error) {
	defer p.hide(&err)
	from, s, err := p.deployedStack(ctx, pattern)
	if err != nil {
		return nil, err
	}
	outputs = []Output{}
	live := s.Work.Live.Outputs
	for _, key := range slices.Sorted(maps.Keys(live)) {
		value, err := from.Output(ctx, s.ID, key)
		output := Output{
			Key: key, Export: from.ExportName(ctx, s.ID, key), Description: live[key].Description,
			Secret: value.Secret(), Damaged: errors.Is(err, planner.ErrDamaged),
		}
		if err != nil && !output.Damaged {
			return nil, err
		}
		if !output.Secret {
			output.Value, _ = value.Text()
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

// Output returns one output's value, even if it is built from a secret.
func (p *Project) Output(ctx context.Context, pattern, key string) (text string, err error) {
	defer p.hide(&err)
	from, s, err := p.deployedStack(ctx, pattern)
	if err != nil {
		return "", err
	}
	value, err := from.Output(ctx, s.ID, key)
	if err != nil {
		return "", err
	}
	text, _ = value.Text()
	return text, nil
}

// deployedStack reads the one stack that a pattern names, which must exist.
func (p *Project) deployedStack(ctx context.Context, pattern string) (*planner.Planner, *planner.Stack, error) {
	from, err := p.reading(ctx)
	if err != nil {
		return nil, nil, err
	}
	stacks, err := from.Survey(ctx, []string{pattern})
	var ids []string
	for _, s := range stacks {
		ids = append(ids, s.ID)
	}
	if err := errors.Join(err, planner.OnlyOne(pattern, ids)); err != nil {
		return nil, nil, err
	}
	s := stacks[0]
	if s.Work.Live == nil {
		return nil, nil, fmt.Errorf("%s is not deployed in %s of account %s; run `kloi apply %s` first", s.ID, s.Region, s.Account, s.ID)
	}
	return from, s, nil
}
