package drivers

import (
	"errors"
	"fmt"

	"github.com/kloi/kloi/providers/engine"
)

type policy struct {
	onlyLinks
	inlinePolicy
	principals
}

// placedPolicy is an inline policy on one principal.
type placedPolicy struct {
	On   principal
	Name string
}

func (p placedPolicy) String() string {
	return fmt.Sprintf("the policy %s on %s %s", p.Name, p.On.Kind, p.On.Name)
}

func (p policy) links(c *call) links[placedPolicy] {
	return links[placedPolicy]{
		host:   func(placed placedPolicy) (string, error) { return placed.On.id(c) },
		exists: func(placed placedPolicy) (bool, error) { return placed.On.hasPolicy(c, placed.Name) },
		put:    func(placed placedPolicy) error { return placed.On.putPolicy(c, p.inlinePolicy) },
		remove: func(placed placedPolicy) error { return placed.On.deletePolicy(c, placed.Name) },
	}
}

func (p policy) configure(c *call, _ policy) (engine.Result, error) {
	wanted := convert(p.list(), func(on principal) placedPolicy { return placedPolicy{on, p.PolicyName} })
	if len(wanted) == 0 {
		return engine.Result{}, errors.New("give at least one of Groups, Roles and Users")
	}
	return result(&c.Name, attributes{"Id": &c.Name}), p.links(c).set(c, wanted...)
}

func (p policy) delete(c *call) error { return p.links(c).set(c) }
