package config

import (
	"crypto/sha256"
	"fmt"

	"go.starlark.net/starlark"
)

// capture is an outer variable that a template function reads, and a digest of
// its value when the stack was defined. The function is called after the config
// has ended, when a loop's variable would give every stack the last value.
type capture struct {
	name    string
	then    snapshot
	current func() starlark.Value
}

// snapshot is comparable: the digest of a collection, or else the value itself.
type snapshot struct {
	value  starlark.Value
	digest [sha256.Size]byte
}

func snapshotOf(value starlark.Value) snapshot {
	switch value.(type) {
	case *starlark.List, *starlark.Dict, *starlark.Set, starlark.Tuple, starlark.Int:
		return snapshot{digest: sha256.Sum256([]byte(value.String()))}
	}
	return snapshot{value: value}
}

func (x *sourceIndex) capturesOf(root starlark.Callable) []capture {
	var captures []capture
	seen := map[*starlark.Function]bool{}
	var visit func(starlark.Value)
	note := func(name string, then starlark.Value, current func() starlark.Value) {
		if then != nil {
			captures = append(captures, capture{name, snapshotOf(then), current})
			visit(then)
		}
	}
	visit = func(value starlark.Value) {
		function, ok := value.(*starlark.Function)
		if !ok || seen[function] {
			return
		}
		seen[function] = true
		for i := range function.NumParams() {
			name, _ := function.Param(i)
			note(name, function.ParamDefault(i), func() starlark.Value { return function.ParamDefault(i) })
		}
		for i := range function.NumFreeVars() {
			binding, then := function.FreeVar(i)
			note(binding.Name, then, func() starlark.Value {
				_, now := function.FreeVar(i)
				return now
			})
		}
		if names := x.globalsUsed[spotOf(function.Position())]; len(names) > 0 {
			globals := function.Globals()
			for _, name := range names {
				note(name, globals[name], func() starlark.Value { return x.finalGlobals(function)[name] })
			}
		}
	}
	visit(root)
	return captures
}

// finalGlobals returns the globals of a function's file. It may be called only once the config has ended.
func (x *sourceIndex) finalGlobals(function *starlark.Function) starlark.StringDict {
	module := function.Module()
	if x.globals[module] == nil {
		x.globals[module] = function.Globals()
	}
	return x.globals[module]
}

// sealFunction makes the template function safe to call from any goroutine,
// and checks that it would still see what it saw when the stack was defined.
func (d *draft) sealFunction() error {
	if d.template.function == nil {
		return nil
	}
	d.template.function.Freeze()
	for _, captured := range d.captures {
		if captured.then != snapshotOf(captured.current()) {
			return fmt.Errorf("%s: the template function uses the variable %s, which changes before the function is called; pass it in values instead",
				d.template.at, captured.name)
		}
	}
	return nil
}
