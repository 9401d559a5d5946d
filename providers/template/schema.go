package template

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
)

// Both files hold lines of "TYPE clause; clause", which schema_curated.txt
// explains. They are searched in place, so only the types in use are decoded.
var (
	//go:embed schema_table.txt
	publishedSchemas string // written by ./generate; one line a type, sorted
	//go:embed schema_curated.txt
	curatedSchemas string
)

// Schema is what is known of a resource type.
type Schema struct {
	Type string
	// Attributes are the published Fn::GetAtt names. AWS adds more over time.
	Attributes []string
	// ListAttributes are those of Attributes whose value is a list.
	ListAttributes []string
	// NameProperty is the property that gives it a custom name, if there is one
	// that must be unique, so that a replacement which keeps it fails.
	NameProperty string
	// RefIdentifier is the property or attribute that Ref returns, if known.
	RefIdentifier string
	// ARN is a pattern such as arn:${Partition}:sqs:${Region}:${Account}:${QueueName}, if known.
	ARN      string
	Stateful bool

	snapshots bool
	stable    []string
	// followers each hold an attribute, then the properties that move it.
	followers [][]string
	rules     []replacementRule
	refusals  []refusalRule
	// refCondition is "if" or "unless" and a property, where RefIdentifier holds only so.
	refCondition []string
}

// Lookup returns the schema of a resource type. Custom resources, modules and
// most of what a transform expands have none.
func Lookup(resourceType string) (*Schema, bool) {
	schema := &Schema{Type: resourceType, stable: []string{refAttribute}}
	clauses, found := publishedClauses(resourceType)
	schema.apply(clauses)
	// A space cannot be part of a type, and "#" opens a comment.
	if !strings.Contains(resourceType, "::") || strings.ContainsAny(resourceType, " \n") {
		return nil, false
	}
	prefix := "\n" + resourceType + " "
	for rest, more := curatedSchemas, true; more; {
		if _, rest, more = strings.Cut(rest, prefix); more {
			clauses, _, _ = strings.Cut(rest, "\n")
			schema.apply(clauses)
			found = true
		}
	}
	if !found {
		return nil, false
	}
	return schema, true
}

// publishedClauses bisects the table by bytes, widening each probe to its line.
func publishedClauses(resourceType string) (string, bool) {
	for table := publishedSchemas; table != ""; {
		start := strings.LastIndexByte(table[:len(table)/2], '\n') + 1
		line, after, _ := strings.Cut(table[start:], "\n")
		switch name, clauses, _ := strings.Cut(line, " "); {
		case name < resourceType:
			table = after
		case name > resourceType:
			table = table[:start]
		default:
			return clauses, true
		}
	}
	return "", false
}

// refAttribute stands for Ref in the table's lists of attributes.
const refAttribute = "Ref"

func (s *Schema) apply(clauses string) {
	for clause := range strings.SplitSeq(clauses, ";") {
		words := strings.Fields(clause)
		if len(words) == 0 {
			continue
		}
		switch keyword, words := words[0], words[1:]; keyword {
		case "stateful", "stateless":
			s.Stateful = keyword == "stateful"
		case "snapshot":
			s.snapshots = true
		case "name":
			s.NameProperty = strings.Join(words, "")
		case "ref":
			s.RefIdentifier, s.refCondition = words[0], words[1:]
		case "arn":
			s.ARN = words[0]
		case "attributes":
			s.Attributes = words
		case "lists":
			s.ListAttributes = words
		case "stable":
			s.stable = append(s.stable, words...)
		case "follows":
			s.followers = append(s.followers, words)
			s.unsettle(words[:1])
		case "unstable":
			s.unsettle(words)
		case "refused", "unsupported":
			for _, word := range words {
				s.refusals = append(s.refusals, newRefusalRule(word, keyword == "refused"))
			}
		default:
			s.applyRule(keyword, words)
		}
	}
}

func (s *Schema) unsettle(attributes []string) {
	s.stable = slices.DeleteFunc(s.stable, func(name string) bool { return slices.Contains(attributes, name) })
}

// refOf returns the property or attribute that this resource's Ref returns, if that is known.
func (s *Schema) refOf(resource *Resource) string {
	if len(s.refCondition) == 0 {
		return s.RefIdentifier
	}
	decisive := resource.Properties.at(s.refCondition[1:])
	return choose(!decisive.has(mayVanish) && isUnset(decisive) == (s.refCondition[0] == "unless"), s.RefIdentifier, "")
}

// isStable reports whether an attribute ("" for Ref) keeps its value whenever the resource is modified in place.
func (s *Schema) isStable(attribute string) bool {
	return slices.Contains(s.stable, cmp.Or(attribute, refAttribute))
}

// StableBetween reports whether an attribute ("" for Ref) survives one modification in place, given
// the properties before and after it: a table's StreamArn moves only with its StreamSpecification.
func (s *Schema) StableBetween(attribute string, before, after Value) bool {
	for _, follower := range s.followers {
		if follower[0] == attribute && !isOpaque(before) && !isOpaque(after) {
			return !slices.ContainsFunc(follower[1:], func(name string) bool { return !before.Get(name).Equal(after.Get(name)) })
		}
	}
	return s.isStable(attribute)
}

// Keeps reports whether the policy saves the data of a resource of this type.
func (p Policy) Keeps(resourceType string) bool {
	if p == "Snapshot" {
		schema, known := Lookup(resourceType)
		return known && schema.snapshots
	}
	return p == "Retain" || p == "RetainExceptOnCreate"
}
