package template

import (
	"slices"
	"strings"
)

// refusalRule is a property that neither changes in place nor replaces its resource.
type refusalRule struct {
	path string
	// fallback is what AWS takes when the property is left out, if that is known.
	fallback Value
	// fails is false where AWS may ignore the change instead.
	fails bool
}

func newRefusalRule(word string, fails bool) refusalRule {
	path, fallback, known := strings.Cut(word, "=")
	return refusalRule{path, choose(known, String(fallback), Value{}), fails}
}

func (r refusalRule) valueIn(resource *Resource) Value {
	value := resource.Properties.at(strings.Split(r.path, "."))
	return choose(isUnset(value), r.fallback, value)
}

// refusal says why AWS will not update a resource in place, if it will not. A certain reason comes first.
func (c *comparer) refusal(before, after *Resource) *Refusal {
	schema := c.schema(choose(after.isCustom(), customResourceType, after.Type))
	if schema == nil {
		return nil
	}
	var found []Refusal
	for _, rule := range schema.refusals {
		if old, current := rule.valueIn(before), rule.valueIn(after); !c.same(old, current) {
			found = append(found, Refusal{rule.path + " cannot be changed", rule.fails && c.plainlyDiffer(old, current)})
		}
	}
	if strings.HasPrefix(after.Type, "AWS::DynamoDB::") {
		found = append(found, c.indexRefusals(before.Properties.Get("GlobalSecondaryIndexes"), after.Properties.Get("GlobalSecondaryIndexes"))...)
	}
	if len(found) == 0 {
		return nil
	}
	return &found[max(0, slices.IndexFunc(found, func(refusal Refusal) bool { return refusal.Certain }))]
}

// indexRefusals holds DynamoDB's rules for a table's global indexes.
func (c *comparer) indexRefusals(before, after Value) (found []Refusal) {
	if isOpaque(before) || isOpaque(after) {
		return nil
	}
	pairs, strays := c.pairItems(before, after, "IndexName")
	for _, pair := range pairs {
		for _, part := range []string{"KeySchema", "Projection"} {
			if old, current := pair[0].Get(part), pair[1].Get(part); !c.same(old, current) {
				found = append(found, Refusal{"the " + part + " of a global index cannot be changed", c.plainlyDiffer(old, current)})
			}
		}
	}
	if len(strays) > 1 {
		named := !slices.ContainsFunc(strays, func(index Value) bool { return !index.Get("IndexName").is(textKind) })
		found = append(found, Refusal{"one update can add or remove only one global index", named})
	}
	return found
}

// plainlyDiffer reports whether no service could take two values for the same:
// both are given, and they differ in more than case and order.
func (c *comparer) plainlyDiffer(before, after Value) bool {
	if before.Absent() || after.Absent() || before.Known() && after.Known() && loosely(before) == loosely(after) {
		return false
	}
	return c.certainlyDiffer(before, after)
}

func loosely(v Value) string {
	parts := []string{strings.ToLower(v.text)}
	for _, item := range v.items {
		parts = append(parts, loosely(item))
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}
