package planner

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kloi/kloi/graph/suggest"
)

// matches reports whether an id fits a glob, in which * also matches a slash.
func matches(pattern, id string) bool {
	flatten := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	fits, _ := path.Match(flatten(pattern), flatten(id)) // a malformed glob matches nothing, which is reported
	return fits || pattern == id
}

// match returns the nodes that the patterns name, in the order given. what is
// the kind of thing that they are, for the error when a pattern names none.
func match(patterns []string, nodes []*node, what string) ([]*node, error) {
	var errs []error
	chosen := map[*node]bool{}
	for _, pattern := range patterns {
		found := false
		for _, n := range nodes {
			if matches(pattern, n.id) {
				chosen[n], found = true, true
			}
		}
		if !found {
			errs = append(errs, fmt.Errorf("no %s matches %q%s", what, pattern, hintFor(pattern, nodes)))
		}
	}
	return filter(nodes, func(n *node) bool { return chosen[n] }), errors.Join(errs...)
}

// hintFor prefers the stacks whose name was typed in place of their id.
func hintFor(typed string, nodes []*node) string {
	if named := filter(nodes, func(n *node) bool { return n.key.Name == typed || n.record.ID == typed }); len(named) > 0 {
		return "; use its id: " + strings.Join(idsOf(named), " or ")
	}
	folder := strings.TrimSuffix(typed, "/") + "/*"
	if slices.ContainsFunc(nodes, func(n *node) bool { return matches(folder, n.id) }) {
		return fmt.Sprintf("; did you mean '%s'?", folder)
	}
	return suggest.Hint(typed, idsOf(nodes))
}

// matchOrAll is match, except that no patterns means every node.
func matchOrAll(patterns []string, nodes []*node) ([]*node, error) {
	if len(patterns) == 0 {
		return nodes, nil
	}
	return match(patterns, nodes, "stack")
}

// configured returns the config's stacks, external ones included.
func (p *Planner) configured() []*node { return p.nodesNamed(p.ids) }

func (p *Planner) nodesNamed(ids []string) []*node {
	nodes := make([]*node, len(ids))
	for i, id := range ids {
		nodes[i] = p.nodes[id]
	}
	return nodes
}

func (p *Planner) managed() []*node { return filter(p.configured(), (*node).managed) }

func (p *Planner) nodesOf(ids map[string]bool) []*node { return p.nodesNamed(sortedKeys(ids)) }

func idsOf(nodes []*node) []string {
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.id
	}
	return ids
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// sortedKeys returns the keys of all the maps, each once.
func sortedKeys[V any](all ...map[string]V) []string {
	var keys []string
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
