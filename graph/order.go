package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// CycleError is a path that leads back to where it began.
type CycleError[N cmp.Ordered] struct {
	Path []Edge[N]
}

func (e *CycleError[N]) Error() string {
	var path, reasons strings.Builder
	for _, edge := range e.Path {
		fmt.Fprintf(&path, "%v -> ", edge.From)
		fmt.Fprintf(&reasons, "\n  %v needs %v: %s", edge.From, edge.To, edge.Reason)
	}
	return fmt.Sprintf("dependency cycle: %s%v%s", &path, e.Path[0].From, &reasons)
}

// Layers groups the nodes so that each needs only nodes of earlier layers.
// Each layer is sorted. The error is a *CycleError.
func (g *Graph[N]) Layers() ([][]N, error) {
	order, err := g.sort()
	if err != nil {
		return nil, err
	}
	var layers [][]N
	depth := make(map[N]int, len(order))
	for _, node := range order {
		for need := range g.needs[node] {
			depth[node] = max(depth[node], depth[need]+1)
		}
		if depth[node] == len(layers) {
			layers = append(layers, nil)
		}
		layers[depth[node]] = append(layers[depth[node]], node)
	}
	for _, layer := range layers {
		slices.Sort(layer)
	}
	return layers, nil
}

// Order returns the nodes layer by layer. The error is a *CycleError.
func (g *Graph[N]) Order() ([]N, error) {
	layers, err := g.Layers()
	return slices.Concat(layers...), err
}

// sort returns some topological order; Layers makes it repeatable.
func (g *Graph[N]) sort() ([]N, error) {
	nodes := g.Nodes()
	numbered := simple.NewDirectedGraph()
	numbers := make(map[N]simple.Node, len(nodes))
	for i, node := range nodes {
		numbers[node] = simple.Node(i)
		numbered.AddNode(simple.Node(i))
	}
	for _, node := range nodes {
		if g.Has(node, node) {
			return nil, g.cycleThrough(node) // gonum panics on such an edge
		}
		for need := range g.needs[node] {
			numbered.SetEdge(simple.Edge{F: numbers[need], T: numbers[node]})
		}
	}
	sorted, err := topo.Sort(numbered)
	if knots, cyclic := errors.AsType[topo.Unorderable](err); cyclic {
		first := int64(len(nodes))
		for _, member := range slices.Concat(knots...) {
			first = min(first, member.ID())
		}
		return nil, g.cycleThrough(nodes[first])
	}
	order := make([]N, len(sorted))
	for i, number := range sorted {
		order[i] = nodes[number.ID()]
	}
	return order, nil
}

// cycleThrough finds the shortest way from start back to start.
func (g *Graph[N]) cycleThrough(start N) *CycleError[N] {
	reachedBy := map[N]Edge[N]{}
	for queue := g.Edges(start); len(queue) > 0; queue = queue[1:] {
		if _, seen := reachedBy[queue[0].To]; !seen {
			reachedBy[queue[0].To] = queue[0]
			queue = append(queue, g.Edges(queue[0].To)...)
		}
	}
	path := []Edge[N]{reachedBy[start]}
	for last := path[0]; last.From != start; path = append(path, last) {
		last = reachedBy[last.From]
	}
	slices.Reverse(path)
	return &CycleError[N]{Path: path}
}
