package engine

import (
	"slices"
	"strings"

	"github.com/kloi/kloi/providers/engine/internal/wire"
)

type export struct {
	Output             output
	StackID, StackName string
}

func (t *txn) export(scope wire.Scope, name string) (found export, ok bool) {
	ok = t.Get(scoped("export", scope, name), &found)
	return found, ok
}

// importers returns the names of the stacks that import an export.
func (t *txn) importers(scope wire.Scope, name string) []string {
	return slices.Collect(t.Keys(scoped("import", scope, name, ""), ""))
}

// setImports records which exports the stack holds in use.
func (w *workflow) setImports(names []string) {
	for _, name := range w.Imports {
		w.Delete(scoped("import", w.Scope, name, w.Name))
	}
	w.Imports = slices.Compact(slices.Sorted(slices.Values(names)))
	for _, name := range w.Imports {
		w.PutBytes(scoped("import", w.Scope, name, w.Name), nil)
	}
}

// setOutputs publishes the stack's outputs and exports.
func (w *workflow) setOutputs(outputs []output) {
	w.withdrawExports()
	w.Outputs = outputs
	for _, o := range outputs {
		w.noteSecretOutput(w.stack, o)
		if _, taken := w.export(w.Scope, o.Export); o.Export != "" && !taken {
			w.Put(scoped("export", w.Scope, o.Export), export{o, w.ID, w.Name})
		}
	}
}

func (w *workflow) withdrawExports() {
	for _, o := range w.Outputs {
		if found, ok := w.export(w.Scope, o.Export); ok && found.StackID == w.ID {
			w.Delete(scoped("export", w.Scope, o.Export))
		}
	}
}

// checkExports applies AWS's rules to the outputs that are to come. Their
// values are compared only once they are final.
func (w *workflow) checkExports(next []output, final bool) error {
	values := map[string]string{}
	for _, o := range next {
		if o.Export == "" {
			continue
		}
		if _, twice := values[o.Export]; twice {
			return wire.Invalid("Template format error: The Outputs section contains duplicate Export names: [%s]. Specify a unique name for each export.", o.Export)
		}
		if found, ok := w.export(w.Scope, o.Export); ok && found.StackID != w.ID {
			return wire.Invalid("Export with name %s is already exported by stack %s", o.Export, found.StackName)
		}
		values[o.Export] = o.Value
	}
	for _, o := range w.Outputs {
		value, stays := values[o.Export]
		if o.Export == "" || stays && (!final || value == o.Value) {
			continue
		}
		if users := w.importers(w.Scope, o.Export); len(users) > 0 && stays {
			return wire.Invalid("Update canceled. Cannot update export %s as it is in use by %s.", o.Export, strings.Join(users, ", "))
		} else if len(users) > 0 {
			return exportInUse(o.Export, users)
		}
	}
	return nil
}

func exportInUse(name string, users []string) error {
	return wire.Invalid("Delete canceled. Cannot delete export %s as it is in use by %s.", name, strings.Join(users, ", "))
}

// checkUnused refuses to let a stack go while one outside its family imports from it.
func (w *workflow) checkUnused() error {
	family := w.family()
	for _, member := range family {
		for _, o := range member.Outputs {
			users := slices.DeleteFunc(w.importers(w.Scope, o.Export), func(name string) bool {
				return slices.ContainsFunc(family, func(s *stack) bool { return s.Name == name })
			})
			if found, _ := w.export(w.Scope, o.Export); len(users) > 0 && found.StackID == member.ID {
				return exportInUse(o.Export, users)
			}
		}
	}
	return nil
}
