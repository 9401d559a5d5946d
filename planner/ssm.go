package planner

import (
	"iter"

	"github.com/kloi/kloi/providers/template"
)

const ssmParameterType = "AWS::SSM::Parameter"

// passedTo returns what a nested stack's parameter is given.
func passedTo(nested *template.Resource, parameter template.Parameter) template.Value {
	passed := nested.Properties.Get("Parameters").Get(parameter.Name)
	if passed.Absent() && parameter.Default != nil {
		return template.String(*parameter.Default)
	}
	return passed
}

// childParameters yields each parameter of the nested stacks, with what it is given.
func (p *Planner) childParameters(root *template.Evaluated, children map[string]string) iter.Seq2[template.Parameter, template.Value] {
	return func(yield func(template.Parameter, template.Value) bool) {
		for path, text := range children {
			nested := resourceAt(root, path)
			child, err := p.parse(text)
			if nested == nil || err != nil {
				continue
			}
			for _, parameter := range child.Parameters {
				if !yield(parameter, passedTo(nested, parameter)) {
					return
				}
			}
		}
	}
}

// hidesSSMNames reports whether a stack reads an SSM parameter whose name is secret
// or not known, so that the plan cannot follow its value.
func (p *Planner) hidesSSMNames(root *template.Evaluated, children map[string]string) bool {
	for parameter, key := range p.childParameters(root, children) {
		if parameter.FromSSM() && !key.Absent() && (!key.Known() || key.Secret()) {
			return true
		}
	}
	return root.HidesSSMNames()
}

// nameSSMReads fills in the SSM names that come by a Ref to the parameter itself or
// by a nested stack's output, which is how a template orders a read after a write.
func (p *Planner) nameSSMReads(root *template.Evaluated, children map[string]string) *template.Evaluated {
	if !p.hidesSSMNames(root, children) {
		return root
	}
	nameOf := func(symbol template.Symbol) (template.Value, bool) {
		resource := resourceOf(root, symbol)
		if resource == nil || resource.Type != ssmParameterType || symbol.Attribute != "" {
			return template.Value{}, false
		}
		name := resource.Properties.Get("Name")
		return name, !name.Absent()
	}
	named, err := root.Resolve(func(symbol template.Symbol) (template.Value, bool) {
		value, err := throughChildren(root, template.Symbolic(symbol)).Resolve(nameOf)
		return value, err == nil && value.Known() && !value.Absent()
	})
	if err != nil {
		return root // AWS will say
	}
	return named
}

// childSecrets returns the SSM values that end in a nested stack's NoEcho parameters.
func (d *draft) childSecrets() map[template.Symbol]bool {
	secrets := map[template.Symbol]bool{}
	for parameter, passed := range d.p.childParameters(d.evaluated, d.children) {
		if !parameter.NoEcho {
			continue
		}
		if key, known := passed.Text(); known && parameter.FromSSM() {
			secrets[template.Symbol{Kind: template.SSMSymbol, Name: key}] = true
		}
		for _, symbol := range passed.Symbols() {
			secrets[symbol] = true
		}
	}
	return secrets
}
