// Package graph is a generic directed acyclic graph: order, layers, reverse,
// cycles and a concurrent walk. Every answer is the same on every run.
package graph

import (
	"cmp"
	"maps"
	"slices"
)

// Edge says that From needs To, and why.
type Edge[N cmp.Ordered] struct {
	From, To N
	Reason   string
}

// Graph is a set of nodes and the edges between them. The zero value is empty
// and ready to use. It may be read concurrently once nothing adds to it.
type Graph[N cmp.Ordered] struct {
	needs      map[N]map[N]string
	dependants map[N][]N
}

// Add puts nodes in the graph. Adding one twice is harmless.
func (g *Graph[N]) Add(nodes ...N) {
	if g.needs == nil {
		g.needs, g.dependants = map[N]map[N]string{}, map[N][]N{}
	}
	for _, node := range nodes {
		if g.needs[node] == nil {
			g.needs[node] = map[N]string{}
		}
	}
}

// Need adds both nodes and the edge between them. An edge keeps the first
// reason that it was given.
func (g *Graph[N]) Need(from, to N, reason string) {
	g.Add(from, to)
	if g.Has(from, to) {
		return
	}
	g.needs[from][to] = reason
	g.dependants[to] = append(g.dependants[to], from)
}

// Has reports whether from needs to directly.
func (g *Graph[N]) Has(from, to N) bool {
	_, has := g.needs[from][to]
	return has
}

// Nodes returns every node, sorted.
func (g *Graph[N]) Nodes() []N { return slices.Sorted(maps.Keys(g.needs)) }

// Needs returns the nodes that node needs directly, sorted.
func (g *Graph[N]) Needs(node N) []N { return slices.Sorted(maps.Keys(g.needs[node])) }

// Dependants returns the nodes that need node directly, sorted.
func (g *Graph[N]) Dependants(node N) []N { return slices.Sorted(slices.Values(g.dependants[node])) }

// Edges returns the edges that leave node, sorted by the node that they reach.
func (g *Graph[N]) Edges(node N) []Edge[N] {
	var edges []Edge[N]
	for _, to := range g.Needs(node) {
		edges = append(edges, Edge[N]{node, to, g.needs[node][to]})
	}
	return edges
}

// Reverse returns the graph with every edge turned round.
func (g *Graph[N]) Reverse() *Graph[N] {
	reversed := &Graph[N]{}
	for from, needs := range g.needs {
		reversed.Add(from)
		for to, reason := range needs {
			reversed.Need(to, from, reason)
		}
	}
	return reversed
}

// Reach returns the given nodes and all that they need, directly or not.
func (g *Graph[N]) Reach(nodes ...N) map[N]bool {
	reached := map[N]bool{}
	for queue := slices.Clone(nodes); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = slices.AppendSeq(queue, maps.Keys(g.needs[queue[0]]))
		}
	}
	return reached
}

// Keep returns the graph of the nodes that keep accepts. A path through
// dropped nodes becomes an edge, so the order of the rest still holds.
func (g *Graph[N]) Keep(keep func(N) bool) *Graph[N] {
	kept := &Graph[N]{}
	for node := range g.needs {
		if !keep(node) {
			continue
		}
		kept.Add(node)
		seen := map[N]bool{node: true}
		for queue := g.Edges(node); len(queue) > 0; queue = queue[1:] {
			edge := queue[0]
			if seen[edge.To] {
				continue
			}
			seen[edge.To] = true
			if keep(edge.To) {
				kept.Need(node, edge.To, edge.Reason)
				continue
			}
			for _, next := range g.Needs(edge.To) {
				queue = append(queue, Edge[N]{node, next, edge.Reason})
			}
		}
	}
	return kept
}
