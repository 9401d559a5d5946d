package template

import (
	"cmp"
	"slices"
	"strings"
)

// fate is what an update does to one resource of the desired stack.
type fate struct {
	before, after *Resource
	// change has no Action if nothing happens.
	change ResourceChange
	// outputs are a nested stack's, if it could be compared.
	outputs map[string]Value
}

// deployed resolves what is provable of a deployed resource, while the budget lasts.
func (c *comparer) deployed(symbol Symbol) (Value, bool) {
	value, ok := c.provable(symbol)
	return value, ok && c.budget.spend(value.size()) == nil
}

func (c *comparer) provable(symbol Symbol) (Value, bool) {
	resource := c.before[addressOf(symbol)]
	if resource == nil {
		return Value{}, false
	}
	if name, ok := strings.CutPrefix(symbol.Attribute, outputsPrefix); ok && resource.Child != nil {
		output, ok := resource.Child.Output(name)
		return output.Value, ok
	}
	plain := c.asRef(resource, symbol)
	if name, ok := c.givenName(resource, plain.Attribute); ok || plain == symbol {
		return name, ok
	}
	return Symbolic(plain), true
}

// asRef turns the attribute that Ref returns, such as a VPC's VpcId, into Ref.
func (c *comparer) asRef(resource *Resource, symbol Symbol) Symbol {
	if symbol.Attribute != "" && symbol.Attribute == c.echoed(resource, "") && slices.Contains(c.schema(resource.Type).Attributes, symbol.Attribute) {
		symbol.Attribute = ""
	}
	return symbol
}

// givenName returns a Ref or an attribute that is simply a name that the template gives.
func (c *comparer) givenName(resource *Resource, attribute string) (Value, bool) {
	name := resource.Properties.Get(c.echoed(resource, attribute))
	text, ok := name.Text()
	if !ok || text == "" || strings.Contains(text, anyReference) || lowersNames(resource.Type) && text != strings.ToLower(text) {
		return Value{}, false
	}
	return Concat(name), len(text) <= maxParameterBytes
}

// echoed returns the property that a Ref or an attribute gives back, if it is the resource's identifier or name.
func (c *comparer) echoed(resource *Resource, attribute string) string {
	switch schema := c.schema(resource.Type); {
	case schema == nil || resource.isCustom():
	case attribute == "":
		return schema.refOf(resource)
	case attribute == schema.NameProperty:
		return attribute
	}
	return ""
}

// lowersNames reports whether the service stores a name in lower case, however it is given.
func lowersNames(resourceType string) bool {
	return slices.ContainsFunc([]string{"RDS", "DocDB", "Neptune", "ElastiCache", "MemoryDB", "Redshift", "DMS", "DAX", "Glue"},
		func(service string) bool { return strings.HasPrefix(resourceType, "AWS::"+service) })
}

// desired resolves a symbol to what it will be after the update: as deployed, a given name, or unknown.
func (c *comparer) desired(symbol Symbol) (Value, bool) {
	value, ok := c.foretell(symbol)
	if ok && c.budget.spend(value.size()) != nil {
		return Unknown(Cause{Source: symbol.String(), Why: "is too large to follow"}), true
	}
	return value, ok
}

func (c *comparer) foretell(symbol Symbol) (Value, bool) {
	f := c.fates[addressOf(symbol)]
	if f == nil {
		return c.generated, symbol.Kind == ResourceSymbol && !c.generated.Absent()
	}
	if name, ok := strings.CutPrefix(symbol.Attribute, outputsPrefix); ok && !f.outputs[name].Absent() {
		return c.childOutput(f, symbol, f.outputs[name]), true
	}
	if f.change.Action == "" || c.keeps(f, c.asRef(f.after, symbol).Attribute) {
		return c.provable(symbol)
	}
	symbol = c.asRef(f.after, symbol)
	cause := Cause{Source: dot(c.stack, f.change.ID), Why: f.change.story()}
	if name, ok := c.givenName(f.after, symbol.Attribute); ok {
		return name.because(&cause), true
	}
	cause.Certain = c.certainlyMoves(f, symbol.Attribute)
	return Unknown(cause).edit(func(t *term) { t.marks |= Symbolic(symbol).marks & neverEmpty }), true
}

// childOutput gives a nested stack's output its source, if it moves and has none.
func (c *comparer) childOutput(f *fate, symbol Symbol, value Value) Value {
	if old, ok := c.provable(symbol); value.origin() != nil || ok && old.Equal(value) {
		return value
	}
	return value.because(&Cause{Source: dot(c.stack, f.change.ID, symbol.Attribute), Why: "changes"})
}

// blurred is desired, but leaves nothing that moves known, so that no function fails on it.
func (c *comparer) blurred(symbol Symbol) (Value, bool) {
	value, _ := c.desired(symbol)
	if cause := value.origin(); cause != nil {
		return Unknown(*cause.uncertain()), true
	}
	return Value{}, false
}

// certainlyMoves reports whether a Ref ("") or an attribute is sure to differ from the deployed one.
func (c *comparer) certainlyMoves(f *fate, attribute string) bool {
	if f.before == nil {
		return !mayRepeat(f.after, attribute)
	}
	property := cmp.Or(attribute, c.echoed(f.after, ""))
	if !f.after.isCustom() && !f.before.Properties.Get(property).Absent() && !f.after.Properties.Get(property).Absent() {
		return slices.ContainsFunc(f.change.Properties, func(p PropertyChange) bool { return p.Path == property && p.certain })
	}
	return f.change.Action == Replace && f.change.FixedName == "" && !mayRepeat(f.after, attribute)
}

// keeps reports whether a changed resource's Ref ("") or attribute provably stays as deployed.
func (c *comparer) keeps(f *fate, attribute string) bool {
	if f.change.Action == Add || f.change.OldType != "" {
		return false
	}
	if !f.change.touched {
		return true
	}
	schema := c.schema(f.after.Type)
	if schema == nil || f.after.isCustom() {
		return false
	}
	// An attribute that is also a property, such as a subnet's VpcId, follows that property.
	property := cmp.Or(attribute, choose(schema.refOf(f.before) == schema.refOf(f.after), schema.refOf(f.after), ""))
	if old, current := f.before.Properties.Get(property), f.after.Properties.Get(property); !isUnset(old) || !isUnset(current) {
		if same := c.same(old, current); !same || !current.isCollection() && !current.has(mayVanish) {
			return same
		}
	}
	if !f.change.replaces() {
		return f.change.onlyTags() && attribute != "" && !countsEdits(attribute) || schema.StableBetween(attribute, f.before.Properties, f.after.Properties)
	}
	// What is built from a name that stays is the same, whether or not a replacement is tried.
	byName := strings.HasSuffix(schema.ARN, "${"+schema.NameProperty+"}") && strings.Count(schema.ARN, "${") <= 4
	ownARN := attribute == "Arn" || strings.HasSuffix(property, "Arn") && property == schema.RefIdentifier
	return f.change.FixedName != "" && byName && ownARN && schema.isStable(attribute)
}

func (change ResourceChange) onlyTags() bool {
	return !slices.ContainsFunc(change.Properties, func(p PropertyChange) bool {
		return p.Path != "Tags" && !strings.HasPrefix(p.Path, "Tags[") && !strings.HasPrefix(p.Path, "Tags.")
	})
}

// countsEdits reports whether an attribute may move with any edit, even of a tag.
func countsEdits(attribute string) bool {
	attribute = strings.ToLower(attribute)
	return slices.ContainsFunc([]string{"version", "revision", "etag", "modif", "update", "tags"},
		func(word string) bool { return strings.Contains(attribute, word) })
}

func (change ResourceChange) replaces() bool {
	return slices.ContainsFunc(change.Properties, func(p PropertyChange) bool { return p.Replacement != Never })
}

// mayRepeat reports whether a new resource can well have the old one's value of an attribute.
func mayRepeat(resource *Resource, attribute string) bool {
	if attribute == "VpcId" {
		return resource.Type != "AWS::EC2::VPC"
	}
	if strings.HasPrefix(attribute, outputsPrefix) || attribute != "" && resource.isCustom() {
		return true
	}
	attribute = strings.ToLower(attribute)
	return slices.ContainsFunc([]string{"port", "zone", "zoneid", "zonenameid", "version", "versionnumber", "state", "status",
		"cidrblock", "ownerid", "privateip", "region", "type", "value"},
		func(ending string) bool { return strings.HasSuffix(attribute, ending) })
}

// story is what happens to the resource, to follow its name and ", which ".
func (change ResourceChange) story() string {
	verb := map[Action]string{Add: "is added", Modify: "is modified", Replace: "is replaced", MayReplace: "may be replaced", Remove: "may be removed"}[change.Action]
	if !change.Certain {
		verb = strings.Replace(verb, "is ", "may be ", 1)
	}
	switch {
	case change.Why != "":
		return verb + " because " + change.Why
	case len(change.Properties) > 0:
		return verb + " because " + change.Properties[0].changes()
	}
	return verb
}
