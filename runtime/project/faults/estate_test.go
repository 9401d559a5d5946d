package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// edgeKind is the way in which one stack needs another.
type edgeKind int

const (
	byOutput edgeKind = iota
	byDependsOn
	byImport
	edgeKinds
)

type edge struct {
	to   *member
	kind edgeKind
}

// member is one stack of a random config.
type member struct {
	name     string
	needs    []edge
	revision int
	takes    time.Duration
	// transformed makes each update go through a change set.
	transformed bool
}

// estate is a random graph of stacks, each after all that it needs.
type estate []*member

func newEstate(random *rand.Rand) estate {
	stacks := make(estate, 2+random.IntN(6))
	for i, label := range random.Perm(len(stacks)) { // names must not give the order away
		m := &member{name: fmt.Sprint("s", label), transformed: random.IntN(5) == 0}
		if random.IntN(4) > 0 {
			m.takes = time.Duration(random.IntN(3000)) * time.Millisecond
		}
		for _, earlier := range stacks[:i] {
			if random.IntN(3) == 0 {
				m.needs = append(m.needs, edge{earlier, edgeKind(random.IntN(int(edgeKinds)))})
			}
		}
		stacks[i] = m
	}
	return stacks
}

// edit changes some of the stacks, and at least one.
func (e estate) edit(random *rand.Rand) {
	sure := random.IntN(len(e))
	for i, m := range e {
		if i == sure || random.IntN(3) == 0 {
			m.revision++
		}
	}
}

func (e estate) named(name string) *member {
	for _, m := range e {
		if m.name == name {
			return m
		}
	}
	panic("no stack is named " + name)
}

// value is the stack's output once it, and all that it takes outputs from, is deployed.
func (m *member) value() string { return m.spell(fmt.Sprint(m.revision), (*member).value) }

func (m *member) spell(revision string, input func(*member) string) string {
	text := m.name + "r" + revision
	for _, need := range m.needs {
		if need.kind == byOutput {
			text += "(" + input(need.to) + ")"
		}
	}
	return text
}

func (m *member) template() string {
	var head, parameters, imports string
	if m.transformed {
		head = "Transform: AWS::Serverless-2016-10-31\n"
	}
	for _, need := range m.needs {
		switch need.kind {
		case byOutput:
			parameters += fmt.Sprintf("  %s: {Type: String}\n", need.to.name)
		case byImport:
			imports += fmt.Sprintf("  From%s: {Value: !ImportValue %[1]s-topic}\n", need.to.name)
		}
	}
	value := m.spell("${Revision}", func(need *member) string { return "${" + need.name + "}" })
	return fmt.Sprintf(`%sParameters:
  Revision: {Type: String}
%sResources:
  Topic:
    Type: AWS::SNS::Topic
    Metadata: {kloi: {Takes: %s}}
    Properties: {DisplayName: !Sub %q}
Outputs:
  Value: {Value: !Sub %[4]q}
  Topic: {Value: !Ref Topic, Export: {Name: %s-topic}}
%s`, head, parameters, m.takes, value, m.name, imports)
}

func (e estate) write(dir string, sharedState bool) error {
	var config strings.Builder
	if sharedState {
		fmt.Fprintf(&config, "kloi.state(\"s3://team/kloi\", region = %q)\n", region)
	}
	fmt.Fprintf(&config, "stacks.defaults(region = %q, capabilities = [\"CAPABILITY_AUTO_EXPAND\", \"CAPABILITY_IAM\"])\n", region)
	for _, m := range e {
		var parameters, after string
		for _, need := range m.needs {
			switch need.kind {
			case byOutput:
				parameters += fmt.Sprintf(`, %q: %[1]s.output("Value")`, need.to.name)
			case byDependsOn:
				after += need.to.name + ","
			}
		}
		fmt.Fprintf(&config, "%s = stacks.new(name = %[1]q, template = %q, parameters = {\"Revision\": %d%s}, depends_on = [%s])\nstacks.add(%[1]s)\n",
			m.name, m.template(), m.revision, parameters, after)
	}
	return os.WriteFile(filepath.Join(dir, "config.star"), []byte(config.String()), 0o600)
}
