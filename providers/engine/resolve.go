package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/kloi/kloi/providers/engine/internal/shape"
	"github.com/kloi/kloi/providers/engine/internal/wire"
	"github.com/kloi/kloi/providers/template"
)

// maxResolveRounds bounds a chain in which one symbol's value names the next.
const maxResolveRounds = 8

// resolver gives the symbols of one revision their values.
type resolver struct {
	w         *workflow
	revision  revision
	evaluated *template.Evaluated
	hasMacros bool
	// foresee, if set, makes this a preview: it speaks for the resources that
	// would change, and what cannot be found is unknown, not an error.
	foresee template.Resolver

	imports []string
	// missing is why the last symbol that has no value has none.
	missing error
}

func (w *workflow) resolver(r revision) (*resolver, error) {
	parsed, evaluated, err := w.evaluate(r)
	if err != nil {
		return nil, err
	}
	return &resolver{w: w, revision: r, evaluated: evaluated, hasMacros: len(parsed.Macros()) > 0}, nil
}

func unknownValue(source string) template.Value {
	return template.Unknown(template.Cause{Source: source, Why: "is known after apply"})
}

func (r *resolver) spec(want *template.Resource) (spec, error) {
	resolved := spec{
		DeletionPolicy: want.DeletionPolicy, UpdateReplacePolicy: want.UpdateReplacePolicy,
		Needs: want.Needs, Tags: r.revision.Settings.Tags,
	}
	var first error
	resolve := func(v template.Value) value {
		v, err := r.value(v)
		first, resolved.Secrets = cmp.Or(first, err), secretTexts(resolved.Secrets, v)
		return value{v}.asStored()
	}
	resolved.Properties, resolved.Metadata = resolve(want.Properties), resolve(want.Metadata)
	resolved.CreationPolicy, resolved.UpdatePolicy = resolve(want.CreationPolicy), resolve(want.UpdatePolicy)
	return resolved, first
}

// value resolves a value wholly, or in a preview as far as can be told.
func (r *resolver) value(v template.Value) (template.Value, error) {
	resolved, err := r.strictly(v)
	_, unknown := resolved.Cause()
	switch {
	case err == nil && (resolved.Absent() || resolved.Known() || unknown && r.foresee != nil):
		return resolved, nil
	case r.missing == nil && (r.hasMacros || r.w.options.StandIns && v.Secret()):
		return r.loosely(v)
	case r.foresee != nil:
		return unknownValue("a function"), nil
	}
	return template.Value{}, refusal(cmp.Or(r.missing, err, fmt.Errorf("Template error: %s cannot be resolved", resolved))) //nolint:staticcheck // AWS's wording
}

func (r *resolver) strictly(v template.Value) (_ template.Value, err error) {
	r.missing = nil
	for round := 0; round < maxResolveRounds && err == nil && r.missing == nil && !v.Known() && len(v.Symbols()) > 0; round++ {
		v, err = v.Resolve(r.symbol)
	}
	return v, err
}

// loosely makes up each part that a macro would supply, or that a function
// could have taken only from a secret itself.
func (r *resolver) loosely(v template.Value) (template.Value, error) {
	loose, err := template.ValueFromJSON([]byte(r.looseJSON(v)))
	if text, isText := loose.Text(); isText && holdsDigest(text) {
		loose = loose.AsSecret()
	}
	return loose, err
}

func (r *resolver) looseJSON(v template.Value) string {
	if resolved, err := r.strictly(v); err == nil && resolved.Known() {
		if data, err := resolved.RevealJSON(); err == nil {
			return string(data)
		}
	}
	var parts []string
	if items, isList := v.Items(); isList {
		for _, item := range items {
			parts = append(parts, r.looseJSON(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	for _, key := range v.Keys() {
		name, _ := json.Marshal(key)
		parts = append(parts, string(name)+":"+r.looseJSON(v.Get(key)))
	}
	if parts != nil {
		return "{" + strings.Join(parts, ",") + "}"
	}
	seed, prefix := v.String(), "stand-in-"
	for _, symbol := range v.Symbols() {
		known, _ := r.symbol(symbol)
		seed += fmt.Sprint(texts(known))
	}
	if v.Secret() {
		prefix = digestPrefix
	}
	return `"` + prefix + strings.ToLower(shape.Suffix(seed)) + `"`
}

func (r *resolver) symbol(symbol template.Symbol) (template.Value, bool) {
	if r.foresee != nil {
		if v, moves := r.foresee(symbol); moves {
			return v, true
		}
	}
	v, err := r.lookUp(symbol)
	if err != nil && r.foresee != nil {
		return unknownValue(symbol.Name), true
	} else if err != nil {
		r.missing = err
	}
	return v, err == nil
}

func (r *resolver) lookUp(symbol template.Symbol) (v template.Value, err error) {
	w := r.w
	switch symbol.Kind {
	case template.ResourceSymbol:
		return r.attribute(symbol)
	case template.ImportSymbol:
		found, ok := w.export(w.Scope, symbol.Name)
		if !ok {
			return v, wire.Invalid("No export named %s found", symbol.Name)
		}
		if !slices.Contains(r.imports, symbol.Name) {
			r.imports = append(r.imports, symbol.Name)
		}
		return found.Output.value(), nil
	case template.StackOutputSymbol:
		return w.stackOutput(symbol)
	case template.ZonesSymbol:
		region := cmp.Or(symbol.Name, w.Region)
		zones := shape.Zones(region)
		if cloud, ok := w.options.Driver.(ZoneLister); ok {
			zones, err = ask(w.txn, "zones "+region, func(ctx context.Context) ([]string, error) { return cloud.Zones(ctx, region) })
		}
		return textList(zones), err
	case template.SSMSymbol:
		text, err := w.ssmValue(symbol.Name, "Parameters: [ssm:%s] cannot be found")
		return template.String(text), err
	case template.ParameterSymbol:
		p, _ := findParameter(r.revision.Settings.Parameters, symbol.Name)
		return template.String(p.inUse()).AsSecret(), nil
	}
	return template.String(w.ID), nil
}

func (r *resolver) attribute(symbol template.Symbol) (template.Value, error) {
	w := r.w
	made := w.Resources[symbol.Name]
	if r.hasMacros && r.evaluated.Resource(symbol.Name) == nil {
		// A transform would have added it.
		made = &resource{ID: symbol.Name, Type: "AWS::Serverless::" + symbol.Name, Token: w.ID + symbol.Name}
		made.PhysicalID = w.generatedName(made)
	}
	if made == nil || made.PhysicalID == "" {
		return template.Value{}, wire.Invalid("Unable to retrieve %s: the resource has not been created", symbol.Name)
	}
	if symbol.Attribute == "" {
		return template.String(made.PhysicalID), nil
	}
	if v, ok := made.Attributes.get(symbol.Attribute); ok {
		return v, nil
	}
	if name, isOutput := strings.CutPrefix(symbol.Attribute, "Outputs."); isOutput && w.child(made) != nil {
		return template.Value{}, wire.Invalid("Output '%s' not found in stack '%s'", name, made.PhysicalID)
	}
	// The table may lag AWS, so a rehearsal goes on past an attribute that it lacks.
	simulated, opaque := simulatedAs(w.request(made))
	if w.options.Driver != nil || !opaque && !w.options.StandIns {
		return template.Value{}, wire.Invalid("Requested attribute %s does not exist in schema for %s", symbol.Attribute, made.Type)
	}
	if !opaque && made.Type != stackType {
		w.engine.noteStandIn(made.Type + " has no known attribute " + symbol.Attribute + ", so its value is made up")
	}
	return simulated.Attribute(symbol.Attribute), nil
}

// ssmValue reads a parameter; absent words its absence.
func (w *workflow) ssmValue(name, absent string) (string, error) {
	if cloud, ok := w.options.Driver.(ParameterReader); ok {
		text, err := ask(w.txn, "ssm "+w.Region+" "+name, func(ctx context.Context) (string, error) { return cloud.SSMValue(ctx, w.Region, name) })
		if err != nil {
			err = wire.Invalid("%s (%v)", fmt.Sprintf(absent, name), err)
		}
		return text, err
	}
	found, ok := w.side().Parameter(w.Scope, name)
	if !ok {
		return "", wire.Invalid(absent, name)
	}
	return found.Value, nil
}

func (w *workflow) stackOutput(symbol template.Symbol) (template.Value, error) {
	scope := wire.Scope{Account: w.Account, Region: cmp.Or(symbol.Region, w.Region)}
	if role, err := arn.Parse(symbol.Role); err == nil && len(w.options.Keys) == 0 {
		scope.Account = role.AccountID
	}
	producer := w.findStack(scope, symbol.Name)
	if producer == nil {
		return template.Value{}, wire.Invalid("Stack with id %s does not exist", symbol.Name)
	}
	for _, o := range producer.Outputs {
		if o.Key == symbol.Attribute {
			return o.value(), nil
		}
	}
	return template.Value{}, wire.Invalid("Output '%s' not found in stack '%s'", symbol.Attribute, symbol.Name)
}

func (o output) value() template.Value {
	if o.Secret {
		return template.String(o.Value).AsSecret()
	}
	return template.String(o.Value)
}

// outputs resolves the outputs. In a preview, certain is false if one is unknown.
func (r *resolver) outputs() (outputs []output, certain bool, err error) {
	certain = true
	for _, declared := range r.evaluated.Outputs {
		v, err := r.value(declared.Value)
		if err != nil {
			return nil, false, err
		}
		export, err := r.value(declared.Export)
		if err != nil {
			return nil, false, err
		}
		text, isText := v.Text()
		if _, unknown := v.Cause(); unknown {
			certain = false
			continue
		} else if v.Absent() {
			continue
		} else if !isText {
			return nil, false, wire.Invalid("Template format error: The Value field of every Outputs member must evaluate to a String.")
		}
		name, _ := export.Text()
		outputs = append(outputs, output{declared.Name, text, name, declared.Description, v.Secret()})
	}
	return outputs, certain, nil
}
