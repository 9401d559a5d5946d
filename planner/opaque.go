package planner

import (
	"slices"
	"strings"

	"github.com/kloi/kloi/providers/template"
)

// applicationType is SAM's nested stack.
const applicationType = "AWS::Serverless::Application"

// hasOpaqueChild reports whether a stack is nested in this one whose template is not known.
func hasOpaqueChild(evaluated *template.Evaluated) bool {
	return slices.ContainsFunc(evaluated.Resources, func(r *template.Resource) bool {
		return r.Type == applicationType || r.Type == template.NestedStackType && (r.Child == nil || hasOpaqueChild(r.Child))
	})
}

// hasMacroOutputs reports whether a macro could add outputs.
func (d *draft) hasMacroOutputs() bool { return hasForeignMacro(d.template) }

// hasForeignMacro reports whether a template has a macro other than AWS's own,
// which add no outputs and expand the same text the same way.
func hasForeignMacro(t *template.Template) bool {
	return slices.ContainsFunc(t.Macros(), func(name string) bool {
		return !strings.HasPrefix(name, "AWS::Serverless") && !strings.HasPrefix(name, "AWS::SecretsManager")
	})
}

// expandsAnew reports whether any update may bring in what no template shows.
// AWS updates every nested stack along with its parent.
func (d *draft) expandsAnew() bool {
	return slices.ContainsFunc(d.templates(), hasForeignMacro) || hasOpaqueChild(d.evaluated)
}

// exportsThroughChildren reports whether a nested stack of it has exports, had, or may.
func (d *draft) exportsThroughChildren() bool {
	found := d.expandsAnew()
	walk(d.evaluated, func(prefix string, e *template.Evaluated) {
		found = found || prefix != "" && slices.ContainsFunc(e.Outputs, func(o template.Output) bool { return !o.Export.Absent() })
	})
	if d.deployed != nil {
		for _, export := range d.deployed.exports {
			found = found || export.nested != ""
		}
	}
	return found
}

// hidesOutputs reports whether the stack may export what its template does not show.
func (d *draft) hidesOutputs() bool { return d.hasMacroOutputs() || hasOpaqueChild(d.evaluated) }
