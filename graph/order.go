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
	var layers [][]N
	var layer []N
	unmet := make(map[N]int, len(g.needs))
	for node, needs := range g.needs {
		if unmet[node] = len(needs); len(needs) == 0 {
			layer = append(layer, node)
		}
	}
	for len(layer) > 0 {
		slices.Sort(layer)
		layers, layer = append(layers, layer), nil
		for _, node := range layers[len(layers)-1] {
			delete(unmet, node)
			for _, dependant := range g.dependants[node] {
				if unmet[dependant]--; unmet[dependant] == 0 {
					layer = append(layer, dependant)
				}
			}
		}
	}
	if len(unmet) > 0 {
		return nil, g.cycle()
	}
	return layers, nil
}

// Order returns the nodes layer by layer. The error is a *CycleError.
func (g *Graph[N]) Order() ([]N, error) {
	layers, err := g.Layers()
	return slices.Concat(layers...), err
}

// cycle finds the same one on every run, in a graph that has one.
func (g *Graph[N]) cycle() *CycleError[N] {
	nodes := g.Nodes()
	numbered := simple.NewDirectedGraph()
	numbers := make(map[N]simple.Node, len(nodes))
	for i, node := range nodes {
		numbers[node] = simple.Node(i)
		numbered.AddNode(simple.Node(i))
	}
	for _, node := range nodes {
		if g.Has(node, node) {
			return g.cycleThrough(node) // gonum panics on such an edge
		}
		for need := range g.needs[node] {
			numbered.SetEdge(simple.Edge{F: numbers[need], T: numbers[node]})
		}
	}
	_, err := topo.Sort(numbered)
	knots, _ := errors.AsType[topo.Unorderable](err)
	first := int64(len(nodes))
	for _, member := range slices.Concat(knots...) {
		first = min(first, member.ID())
	}
	return g.cycleThrough(nodes[first])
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
