package view

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kloi/kloi/graph"
)

// Graph shows the stacks and what each needs. The error is a cycle.
func (v *View) Graph(g *graph.Graph[string]) error {
	layers, err := g.Layers()
	if err != nil {
		return err
	}
	switch v.options.Format {
	case JSON:
		v.document.result = graphData(g, layers)
	case Dot:
		v.stdout.write(dot(g, layers))
	case Mermaid:
		v.stdout.write(mermaid(g, layers))
	case Markdown:
		v.stdout.write(fenced("mermaid", mermaid(g, layers)))
	default:
		v.stdout.draw(func(p *page) { drawGraph(p, g, layers) })
	}
	return nil
}

func graphData(g *graph.Graph[string], layers [][]string) map[string]any {
	type node struct {
		ID        string   `json:"id"`
		Layer     int      `json:"layer"`
		DependsOn []string `json:"depends_on"`
	}
	type edge struct {
		From   string `json:"from"`
		To     string `json:"to"`
		Reason string `json:"reason"`
	}
	nodes, edges := []node{}, []edge{}
	for layer, ids := range layers {
		for _, id := range ids {
			nodes = append(nodes, node{id, layer, listed(g.Needs(id))})
			for _, e := range g.Edges(id) {
				edges = append(edges, edge(e))
			}
		}
	}
	return map[string]any{"stacks": nodes, "edges": edges}
}

// dot and mermaid point their arrows in the order of work.
func dot(g *graph.Graph[string], layers [][]string) string {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	quote := func(text string) string { return `"` + escaper.Replace(clean(text)) + `"` }
	var out strings.Builder
	out.WriteString("digraph kloi {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n")
	for _, ids := range layers {
		out.WriteString("  { rank=same;")
		for _, id := range ids {
			out.WriteString(" " + quote(id) + ";")
		}
		out.WriteString(" }\n")
	}
	for _, id := range slices.Concat(layers...) {
		for _, e := range g.Edges(id) {
			fmt.Fprintf(&out, "  %s -> %s [tooltip=%s];\n", quote(e.To), quote(id), quote(e.Reason))
		}
	}
	return out.String() + "}\n"
}

func mermaid(g *graph.Graph[string], layers [][]string) string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	numbers := map[string]int{}
	for number, id := range slices.Concat(layers...) {
		numbers[id] = number
		fmt.Fprintf(&out, "  n%d[\"%s\"]\n", number, mermaidText(id))
		for _, need := range g.Needs(id) {
			fmt.Fprintf(&out, "  n%d --> n%d\n", numbers[need], number)
		}
	}
	return out.String()
}

func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range clean(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-./", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
