package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kloi/kloi/graph"
	"github.com/kloi/kloi/providers/template"
)

type edge = graph.Edge[string]

// writtenEdges returns the edges that the config itself gives a stack.
func writtenEdges(n *node) []edge {
	var edges []edge
	for _, use := range n.def.References() {
		edges = append(edges, edge{From: n.id, To: use.Stack, Reason: fmt.Sprintf("%s takes output %s (%s)", use.Place, use.Output, use.Position)})
	}
	for _, id := range n.def.DependsOn {
		edges = append(edges, edge{From: n.id, To: id, Reason: fmt.Sprintf("depends_on (%s)", n.def.Position)})
	}
	return edges
}

// weave builds a graph of all the firm edges, and as many of the loose ones as
// make no cycle. The error is a cycle among the firm ones.
func weave(ids []string, firm, loose []edge) (*graph.Graph[string], error) {
	build := func(edges []edge) (*graph.Graph[string], error) {
		g := &graph.Graph[string]{}
		g.Add(ids...)
		for _, e := range edges {
			g.Need(e.From, e.To, e.Reason)
		}
		_, err := g.Layers()
		return g, err
	}
	if g, err := build(slices.Concat(firm, loose)); err == nil || len(loose) == 0 {
		return g, err
	}
	g, err := build(firm)
	if err != nil {
		return nil, err
	}
	for _, e := range loose {
		if !g.Reach(e.To)[e.From] {
			g.Need(e.From, e.To, e.Reason)
		}
	}
	return g, nil
}

// draftAll plans the stacks, each after those that it needs. Some edges show
// only once templates are evaluated; if a new one carries a change, the stacks
// are planned again.
func (p *Planner) draftAll(ctx context.Context, nodes []*node) error {
	var firm, loose []edge
	drafted := map[string]bool{}
	p.guessed = map[edge]bool{}
	for _, n := range nodes {
		firm, drafted[n.id] = append(firm, writtenEdges(n)...), true
		n.sources = map[supply]*node{}
	}
	for again := true; ; {
		var err error
		if p.edges, err = weave(idsOf(nodes), firm, loose); err != nil || !again {
			return err
		}
		err = p.edges.Walk(ctx, graph.Walker[string]{Parallel: atOnce, Visit: func(id string) bool {
			if n := p.nodes[id]; drafted[id] {
				n.draft.Store(p.makeDraft(ctx, n, p.reads))
			}
			return true // so that the mistakes of every stack are found in one run
		}})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		found := p.inferEdges(nodes)
		if len(found.firm)+len(found.loose) == 0 {
			return nil
		}
		for _, e := range found.guessed {
			p.guessed[e] = true
		}
		firm, loose, again = append(firm, found.firm...), append(loose, found.loose...), found.matter
		// Where two edges join the same stacks, or one must give way, a real one wins.
		isReal := func(e edge) bool { return !p.guessed[e] }
		loose = append(filter(loose, isReal), slices.DeleteFunc(loose, isReal)...)
	}
}

// strength is how far an inferred edge can be relied on.
type strength uint8

const (
	// guess is an edge that rests on a name or a condition not known yet.
	guess strength = iota
	// yielding is a real edge that gives way rather than make a cycle.
	yielding
	binding
)

// inference is the edges that the latest drafts have brought to light.
type inference struct {
	// guessed edges are among the loose ones.
	firm, loose, guessed []edge
	// matter says that one of them carries a value that the drafts lacked.
	matter    bool
	suppliers map[supply][]*node
	unnamed   []*node
}

func (p *Planner) inferEdges(nodes []*node) *inference {
	found := &inference{suppliers: map[supply][]*node{}}
	for _, n := range p.configured() {
		if n.region == nil {
			continue
		}
		offer := func(s supply) { found.suppliers[s] = append(found.suppliers[s], n) }
		offer(supply{stackSupply, n.place(), n.key.Name})
		if d := n.draft.Load(); d != nil && d.err == nil {
			for s := range d.offers {
				offer(s)
			}
			if len(d.unnamedExports) > 0 {
				found.unnamed = append(found.unnamed, n)
			}
		} else if live := n.live.Load(); live != nil {
			for _, output := range live.Outputs {
				offer(supply{exportSupply, n.place(), output.Export})
			}
		}
	}
	for _, n := range nodes {
		d := n.draft.Load()
		// Even a draft that failed: an SSM value that is about to change may be why.
		for _, name := range d.ssmReads {
			found.connect(n, supply{ssmSupply, n.place(), name}, yielding, "it reads SSM parameter "+name)
		}
		if d.evaluated == nil {
			continue
		}
		for _, link := range d.evaluated.Links {
			if !d.suppliesItself(link) {
				found.follow(n, link)
			}
		}
	}
	return found
}

func (found *inference) follow(n *node, link template.Link) {
	wanted, known := n.wants(link)
	describe := func(name string) string {
		does := "imports " + name
		if wanted.kind == stackSupply {
			does = "reads output " + link.Output + " with Fn::GetStackOutput"
		}
		return fmt.Sprintf("it %s (%s line %d)", does, n.draft.Load().name, link.Line)
	}
	if !known {
		var candidates []string
		for s := range found.suppliers {
			if s.kind == wanted.kind && s.place == wanted.place && s.name != "" && link.Name.CouldBe(s.name) {
				candidates = append(candidates, s.name)
			}
		}
		for _, wanted.name = range slices.Sorted(slices.Values(candidates)) {
			found.connect(n, wanted, guess, "maybe "+describe(wanted.name))
		}
		return
	}
	if wanted.kind == exportSupply && len(found.suppliers[wanted]) == 0 {
		for _, producer := range found.unnamed {
			if producer.place() == wanted.place && producer.draft.Load().mayExport(wanted.name) {
				found.suppliers[wanted] = append(found.suppliers[wanted], producer)
				link.Maybe = true
			}
		}
	}
	force := binding
	if link.Maybe {
		force = guess
	} else if n.draft.Load().deployed.uses(wanted) {
		force = yielding // stacks can grow to read from one another, and must not be locked out for it
	}
	found.connect(n, wanted, force, describe(wanted.name))
}

// connect adds the edge from a stack to the one that supplies what it wants.
func (found *inference) connect(n *node, wanted supply, force strength, reason string) {
	suppliers := found.suppliers[wanted]
	if len(suppliers) == 0 || n.sources[wanted] != nil {
		return
	}
	// Offline, accounts may be unknown and so look alike; the same credentials are the best sign.
	at := slices.IndexFunc(suppliers, func(s *node) bool { return s.target.Credentials == n.target.Credentials })
	producer := suppliers[max(at, 0)]
	if producer == n && force != binding {
		return
	}
	n.sources[wanted] = producer
	switch e := (edge{From: n.id, To: producer.id, Reason: reason}); force {
	case binding:
		found.firm = append(found.firm, e)
	case guess:
		found.guessed = append(found.guessed, e)
		fallthrough
	case yielding:
		found.loose = append(found.loose, e)
	}
	found.matter = found.matter || wanted.kind == stackSupply || producer.news(wanted) != nil || producer.writesSecret(wanted)
}

func (d *draft) mayExport(name string) bool {
	return slices.ContainsFunc(d.unnamedExports, func(export template.Value) bool { return export.CouldBe(name) })
}
