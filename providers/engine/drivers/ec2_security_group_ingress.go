package drivers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kloi/kloi/providers/engine"
)

//nolint:revive // Fields are spelled as the properties are.
type securityGroupIngress struct {
	onlyLinks
	ingressRule
	GroupId, GroupName string
}

// groupRule is a rule in a group, both by id.
type groupRule struct {
	Group string
	Rule  rule
}

func (g groupRule) String() string { return fmt.Sprintf("the same rule in security group %s", g.Group) }

func (p securityGroupIngress) configure(c *call, _ securityGroupIngress) (engine.Result, error) {
	if p.GroupId == "" && p.GroupName == "" {
		return engine.Result{}, errors.New("give either GroupId or GroupName")
	}
	group, err := c.group(cmp.Or(p.GroupId, p.GroupName))
	if err != nil {
		return engine.Result{}, err
	}
	id := cmp.Or(c.PhysicalID, c.Name)
	rules := ingressLinks(c)
	rules.exists = func(link groupRule) (bool, error) {
		// The source may be given by a name that the group's own listing leaves out.
		if source := &link.Rule; source.GroupName != "" && source.Owner == "" {
			named, err := c.group(source.GroupName)
			if err != nil {
				return false, err
			}
			source.GroupID = orZero(named.GroupId)
		}
		return slices.ContainsFunc(group.IpPermissions, link.Rule.within), nil
	}
	rules.put = func(link groupRule) error {
		if !c.creating {
			return p.rule().put(c, &link.Group)
		}
		made, err := p.rule().authorize(c, &link.Group)
		id = cmp.Or(made, id)
		if c.Resumed {
			return unless(err, duplicateRule)
		}
		return err
	}
	err = rules.set(c, groupRule{*group.GroupId, p.rule().bare()})
	return result(&id, attributes{"Id": &id}), err
}

func (securityGroupIngress) delete(c *call) error { return ingressLinks(c).set(c) }

func ingressLinks(c *call) links[groupRule] {
	return links[groupRule]{remove: func(link groupRule) error { return link.Rule.revoke(c, &link.Group) }}
}

// within reports whether the rule is one of those that EC2 lists together.
func (r rule) within(p types.IpPermission) bool {
	listed := traffic{IpProtocol: orZero(p.IpProtocol), FromPort: p.FromPort, ToPort: p.ToPort}.rule()
	is := func(ours string, theirs *string) bool { return ours != "" && ours == orZero(theirs) }
	return listed.Protocol == r.Protocol && listed.From == r.From && listed.To == r.To &&
		(slices.ContainsFunc(p.IpRanges, func(x types.IpRange) bool { return is(r.CIDR, x.CidrIp) }) ||
			slices.ContainsFunc(p.Ipv6Ranges, func(x types.Ipv6Range) bool { return is(r.CIDRv6, x.CidrIpv6) }) ||
			slices.ContainsFunc(p.PrefixListIds, func(x types.PrefixListId) bool { return is(r.PrefixList, x.PrefixListId) }) ||
			slices.ContainsFunc(p.UserIdGroupPairs, func(x types.UserIdGroupPair) bool { return is(r.GroupID, x.GroupId) || is(r.GroupName, x.GroupName) }))
}
