package planner

import (
	"context"
	"errors"
	"fmt"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers/template"
)

// text returns a config's text with its references filled in.
func (d *draft) text(ctx context.Context, text stack.Text) (template.Value, error) {
	parts := []template.Value{template.String("")}
	var errs []error
	for _, part := range text {
		value := template.String(part.Literal)
		if part.Reference != nil {
			var err error
			if value, err = d.outputOf(ctx, d.p.nodes[part.Reference.Stack], part.Reference.Output); err != nil {
				errs = append(errs, fmt.Errorf("%s: stack %s: %w", part.Reference.Position, d.n.id, err))
				value = pending(part.Reference.String())
			}
		}
		parts = append(parts, value)
	}
	joined := template.Concat(parts...)
	d.waiting = d.waiting || !joined.Known()
	return joined, errors.Join(errs...)
}

// plainText is text for a place that anyone can read back.
func (d *draft) plainText(ctx context.Context, where string, text stack.Text) (template.Value, error) {
	value, err := d.text(ctx, text)
	if value.Secret() {
		return pending(where), d.configError("%s takes an output that is built from a NoEcho parameter, and would reveal it; "+
			"pass that output only to a NoEcho parameter", where)
	}
	return value, err
}

// pending is a value that cannot be known yet, with no reason to think it changes.
func pending(source string) template.Value {
	return template.Unknown(template.Cause{Source: source, Why: "is not known until apply"})
}

// outputOf returns an output of another stack, as it will be when this one is applied.
func (d *draft) outputOf(ctx context.Context, producer *node, key string) (template.Value, error) {
	notYet := pending(producer.id + "." + key)
	if producer.def.External {
		return d.externalOutput(ctx, producer, key, notYet)
	}
	planned, live := producer.draft.Load(), producer.live.Load()
	usable := planned != nil && planned.err == nil
	if usable {
		if err := planned.lacks(key); err != nil {
			return notYet, err
		}
	}

	if producer.upcoming() != nil {
		if !usable {
			return notYet, nil // its own error is reported
		}
		if offer := planned.outputs[key]; offer != nil && !offer.same {
			return offer.value, nil
		}
		if live.hollow() || !hasOutput(live, key) {
			return notYet, nil
		}
	}
	switch {
	case live.hollow() || producer.unreadable != nil || live.Status.Busy():
		return notYet, nil // checkNeeds says what is wrong
	case usable && !hasOutput(live, key) && !producer.worked.Load():
		d.block("it takes output %s of %s, which the deployed stack does not have yet; apply %s too, or pass --with-deps",
			key, producer.id, producer.id)
		return notYet, nil
	}
	value, err := d.p.liveOutput(ctx, producer, live, key)
	if errors.Is(err, ErrDamaged) && usable && !producer.selected && planned.plan.Action == Submit {
		d.block(`output %s of %s reads back with "?", and state does not vouch for its text; apply %s too, or pass --with-deps`,
			key, producer.id, producer.id)
		return notYet, nil
	}
	return value, err
}

// externalOutput also remembers the value, since state holds nothing else of an
// external stack that a plan with no network could use.
func (d *draft) externalOutput(ctx context.Context, producer *node, key string, notYet template.Value) (template.Value, error) {
	lookup := externalLookup(producer.key, key)
	if d.p.offline && d.deployed != nil {
		if text, remembered := d.deployed.from.Lookups[lookup]; remembered {
			d.lookups[lookup] = text
			return template.String(text), nil
		}
	}
	live := producer.live.Load()
	if live.hollow() || live.Status.Busy() {
		return notYet, nil // checkNeeds says what is wrong
	}
	value, err := d.p.liveOutput(ctx, producer, live, key)
	if text, known := value.Text(); known && err == nil && !value.Secret() {
		d.lookups[lookup] = text
	}
	return value, err
}

func hasOutput(live *liveStack, key string) bool {
	_, exists := live.Outputs[key]
	return exists
}
