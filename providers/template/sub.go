package template

import "strings"

func (e *evaluator) sub(argument *Node) (Value, error) {
	source, variables := argument, Value{}
	if len(argument.Items) == 2 {
		var err error
		source = argument.Items[0]
		if variables, err = e.variables(argument.Items[1]); err != nil {
			return Value{}, err
		}
	} else if len(argument.Items) == 1 {
		source = argument.Items[0]
	}
	text, err := e.name(source)
	if err != nil || source.is(MapNode) && !e.extended {
		return Value{}, functionError("One or more Fn::Sub intrinsic functions don't specify expected arguments. Specify a string as first argument, and an optional second argument to specify a mapping of values to replace in the string").
			hint("the text cannot be a function; pass that as a variable")
	}
	if err := e.budget.spend(len(text) + strings.Count(text, "${")*(partWeight+len(variables.Keys()))); err != nil {
		return Value{}, err
	}
	var parts []Value
	for {
		before, rest, _ := strings.Cut(text, "${")
		if literal, escaped := strings.CutPrefix(rest, "!"); escaped {
			parts, text = append(parts, String(before+"${")), literal
			continue
		}
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return apply(fnConcat, append(parts, String(text))...)
		}
		value, err := e.variable(strings.TrimSpace(name), variables, source.Line)
		if err != nil {
			return Value{}, err
		}
		parts, text = append(parts, String(before), value), after
	}
}

// variables evaluates the map of an Fn::Sub, in which AWS::NoValue stands for no text.
func (e *evaluator) variables(node *Node) (Value, error) {
	if !node.is(MapNode) {
		return Value{}, functionError("the second argument of Fn::Sub must be a map").hint("write it as {Name: value}")
	}
	items := make([]Value, len(node.Fields))
	for i, field := range node.Fields {
		value, err := e.eval(field.Value)
		if err != nil {
			return Value{}, err
		}
		items[i] = choose(value.Absent(), String(""), value)
	}
	return mapOf(node.keys(), items), nil
}

func (e *evaluator) variable(name string, variables Value, line int) (value Value, err error) {
	resource, attribute, dotted := strings.Cut(name, ".")
	switch value = variables.Get(name); {
	case !value.Absent():
	case name == "" || strings.TrimFunc(name, func(char rune) bool { return isAlphanumeric(char) || strings.ContainsRune("_.:", char) }) != "" && !dotted:
		return Value{}, functionError("variable names in Fn::Sub syntax must contain only alphanumeric characters, underscores, periods, and colons").
			hint("write ${!%s} for the text itself", clip(name))
	case dotted:
		value, err = e.attributeOf(resource, attribute, line)
	default:
		value, err = e.named(name, line)
	}
	if value.isCollection() {
		return Value{}, functionError("variable %s in Fn::Sub expression does not resolve to a string", clip(name)).hint("join a list with Fn::Join")
	}
	return value, err
}
