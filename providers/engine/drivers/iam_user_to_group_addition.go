package drivers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/kloi/kloi/providers/engine"
)

type userToGroupAddition struct {
	onlyLinks
	GroupName string   `cfn:"required"`
	Users     []string `cfn:"required"`
}

func (p userToGroupAddition) configure(c *call, _ userToGroupAddition) (engine.Result, error) {
	wanted := convert(p.Users, func(user string) membership { return membership{p.GroupName, user} })
	return result(&c.Name, attributes{"Id": &c.Name}), memberships(c).set(c, wanted...)
}

func (userToGroupAddition) delete(c *call) error { return memberships(c).set(c) }

type membership struct{ Group, User string }

func memberships(c *call) links[membership] {
	return links[membership]{
		shareable: true,
		host: func(m membership) (string, error) {
			userID, userErr := principal{userKind, m.User}.id(c)
			groupID, groupErr := principal{groupKind, m.Group}.id(c)
			return userID + " " + groupID, cmp.Or(userErr, groupErr)
		},
		exists: func(m membership) (bool, error) {
			groups, err := iamPages(c, iam.NewListGroupsForUserPaginator(c.iam, &iam.ListGroupsForUserInput{UserName: &m.User}),
				func(page *iam.ListGroupsForUserOutput) []types.Group { return page.Groups })
			return slices.ContainsFunc(groups, func(g types.Group) bool { return strings.EqualFold(orZero(g.GroupName), m.Group) }), err
		},
		put:    func(m membership) error { return m.add(c) },
		remove: func(m membership) error { return m.remove(c) },
	}
}

func (m membership) add(c *call) error {
	return errOf(c.iam.AddUserToGroup(c, &iam.AddUserToGroupInput{GroupName: &m.Group, UserName: &m.User}))
}

func (m membership) remove(c *call) error {
	return errOf(c.iam.RemoveUserFromGroup(c, &iam.RemoveUserFromGroupInput{GroupName: &m.Group, UserName: &m.User}))
}
