package template

import (
	"slices"
	"strings"
)

const ssmReference = "{{resolve:ssm:"

// dynamic turns the SSM references in a finished value into symbols: AWS reads
// them again on every update, so equal text does not mean an equal value.
func dynamic(v Value) (Value, error) {
	switch {
	case !v.mentionsSSM():
		return v, nil
	case v.calls(fnConcat) || v.is(textKind) && !v.isBase64():
		return dynamicText(v)
	case !v.isCollection() && !v.isBase64() && !v.calls(fnIf):
		return v, nil
	}
	items := slices.Clone(v.items)
	for i := choose(v.calls(fnIf), 1, 0); i < len(items); i++ {
		var err error
		if items[i], err = dynamic(items[i]); err != nil {
			return Value{}, err
		}
	}
	if v.isCollection() {
		return compose(&term{kind: v.kind, keys: v.keys, items: items}), nil
	}
	return apply(choose(v.isBase64(), fnBase64, fnIf), items...)
}

// mentionsSSM passes over secrets, since a symbol's name is shown.
func (v Value) mentionsSSM() bool {
	return !v.Absent() && !v.has(secret) && (strings.Contains(v.text, ssmReference) || slices.ContainsFunc(v.items, Value.mentionsSSM))
}

func dynamicText(v Value) (Value, error) {
	if v.Secret() {
		return v, nil
	}
	var parts []Value
	pieces := v.pieces()
	for i, piece := range pieces {
		text, isText := piece.Text()
		if !isText {
			parts = append(parts, piece)
			continue
		}
		for {
			before, rest, opened := strings.Cut(text, ssmReference)
			name, after, closed := strings.Cut(rest, "}}")
			if opened && !closed && i < len(pieces)-1 {
				return waiting(fnDynamic, []Value{v}), nil
			}
			if !closed {
				break
			}
			parts, text = append(parts, String(before), Symbolic(Symbol{Kind: SSMSymbol, Name: name})), after
		}
		parts = append(parts, String(text))
	}
	result, err := apply(fnConcat, parts...)
	return result.builtFrom(v), err
}
