package drivers

import (
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// traffic is the properties that rules of both directions have.
//
//nolint:revive // Fields are spelled as the properties are.
type traffic struct {
	CidrIp, CidrIpv6, Description string
	FromPort, ToPort              *int32
	IpProtocol                    string `cfn:"required"`
}

//nolint:revive // Fields are spelled as the properties are.
type ingressRule struct {
	traffic
	SourcePrefixListId, SourceSecurityGroupId, SourceSecurityGroupName, SourceSecurityGroupOwnerId string
}

//nolint:revive // Fields are spelled as the properties are.
type egressRule struct {
	traffic
	DestinationPrefixListId, DestinationSecurityGroupId string
}

const allProtocols = "-1"

// rule is a rule in one spelling, so that two which EC2 takes as the same are equal.
type rule struct {
	Egress                    bool
	Protocol                  string
	From, To                  int32
	CIDR, CIDRv6, PrefixList  string
	GroupID, GroupName, Owner string
	Description               string
}

func (t traffic) rule() rule {
	r := rule{Protocol: strings.ToLower(t.IpProtocol), CIDR: t.CidrIp, CIDRv6: t.CidrIpv6, Description: t.Description}
	if name, ok := map[string]string{"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "all": allProtocols}[r.Protocol]; ok {
		r.Protocol = name
	}
	if r.Protocol != allProtocols {
		r.From, r.To = or(t.FromPort, -1), or(t.ToPort, -1)
	}
	return r
}

func (i ingressRule) rule() rule {
	r := i.traffic.rule()
	r.PrefixList, r.GroupID, r.GroupName, r.Owner = i.SourcePrefixListId, i.SourceSecurityGroupId, i.SourceSecurityGroupName, i.SourceSecurityGroupOwnerId
	if isGroupID(r.GroupName) {
		r.GroupID, r.GroupName = r.GroupName, ""
	}
	return r
}

func (e egressRule) rule() rule {
	r := e.traffic.rule()
	r.Egress, r.PrefixList, r.GroupID = true, e.DestinationPrefixListId, e.DestinationSecurityGroupId
	return r
}

// bare is what identifies the rule.
func (r rule) bare() rule {
	r.Description = ""
	return r
}

func (r rule) hasPeer() bool { return r.CIDR+r.CIDRv6+r.PrefixList+r.GroupID+r.GroupName != "" }

func (r rule) permissions() []types.IpPermission {
	p, description := types.IpPermission{IpProtocol: &r.Protocol}, optional(r.Description)
	if r.Protocol != allProtocols {
		p.FromPort, p.ToPort = &r.From, &r.To
	}
	if r.CIDR != "" {
		p.IpRanges = []types.IpRange{{CidrIp: &r.CIDR, Description: description}}
	}
	if r.CIDRv6 != "" {
		p.Ipv6Ranges = []types.Ipv6Range{{CidrIpv6: &r.CIDRv6, Description: description}}
	}
	if r.PrefixList != "" {
		p.PrefixListIds = []types.PrefixListId{{PrefixListId: &r.PrefixList, Description: description}}
	}
	if r.GroupID+r.GroupName != "" {
		p.UserIdGroupPairs = []types.UserIdGroupPair{{
			GroupId: optional(r.GroupID), GroupName: optional(r.GroupName), UserId: optional(r.Owner), Description: description,
		}}
	}
	return []types.IpPermission{p}
}

const (
	duplicateRule = "InvalidPermission.Duplicate"
	// unseenGroup can be the answer for a new group, even after a read has found it.
	unseenGroup = "InvalidGroup.NotFound"
)

// authorize adds the rule, and returns its id if the cloud gives rules ids.
func (r rule) authorize(c *call, group *string) (id string, err error) {
	if !r.hasPeer() {
		return "", errors.New("a security group rule needs a CIDR range, a prefix list or a group")
	}
	err = c.insist(lagLimit, func() error {
		if r.Egress {
			return errOf(c.ec2.AuthorizeSecurityGroupEgress(c, &ec2.AuthorizeSecurityGroupEgressInput{GroupId: group, IpPermissions: r.permissions()}))
		}
		out, err := c.ec2.AuthorizeSecurityGroupIngress(c, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: group, IpPermissions: r.permissions()})
		for _, made := range orZero(out).SecurityGroupRules {
			id = orZero(made.SecurityGroupRuleId)
		}
		return err
	}, unseenGroup)
	return id, err
}

// put adds the rule, or gives it its description if it is there.
func (r rule) put(c *call, group *string) error {
	switch _, err := r.authorize(c, group); {
	case !says(err, duplicateRule):
		return err
	case r.Egress:
		return errOf(c.ec2.UpdateSecurityGroupRuleDescriptionsEgress(c, &ec2.UpdateSecurityGroupRuleDescriptionsEgressInput{GroupId: group, IpPermissions: r.permissions()}))
	}
	return errOf(c.ec2.UpdateSecurityGroupRuleDescriptionsIngress(c, &ec2.UpdateSecurityGroupRuleDescriptionsIngressInput{GroupId: group, IpPermissions: r.permissions()}))
}

func (r rule) revoke(c *call, group *string) error {
	switch {
	case !r.hasPeer():
		return nil
	case r.Egress:
		return errOf(c.ec2.RevokeSecurityGroupEgress(c, &ec2.RevokeSecurityGroupEgressInput{GroupId: group, IpPermissions: r.bare().permissions()}))
	}
	return errOf(c.ec2.RevokeSecurityGroupIngress(c, &ec2.RevokeSecurityGroupIngressInput{GroupId: group, IpPermissions: r.bare().permissions()}))
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
