package side

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/kloi/kloi/providers/engine/internal/wire"
	"github.com/kloi/kloi/providers/template"
)

// ServeSTS answers GetCallerIdentity and AssumeRole, which need no transaction.
func ServeSTS(c *wire.Call, keys wire.Keys) (any, error) {
	switch c.Action {
	case "GetCallerIdentity":
		return struct {
			Account, Arn string
			UserID       string `xml:"UserId"`
		}{c.Account, "arn:" + template.Partition(c.Region) + ":iam::" + c.Account + ":user/kloi", "AIDA" + c.Account}, nil
	case "AssumeRole":
		return assumeRole(c, keys)
	}
	return nil, c.Unsupported()
}

func assumeRole(c *wire.Call, keys wire.Keys) (any, error) {
	role, err := arn.Parse(c.Form.Get("RoleArn"))
	name, isRole := strings.CutPrefix(role.Resource, "role/")
	if err != nil || !isRole || len(role.AccountID) != len(wire.DefaultAccount) {
		return nil, wire.Invalid("%s is invalid", c.Form.Get("RoleArn"))
	}
	// There are no trust policies, so a configured key stays in its own account.
	if len(keys) > 0 && role.AccountID != c.Account {
		return nil, wire.Errorf(http.StatusForbidden, "AccessDenied", "Account %s is not authorized to perform: sts:AssumeRole on resource: %s", c.Account, role)
	}
	seconds, err := strconv.Atoi(cmp.Or(c.Form.Get("DurationSeconds"), "3600"))
	if err != nil || seconds < 900 || seconds > 43200 {
		return nil, wire.Invalid("DurationSeconds must be between 900 and 43200.")
	}
	expires := time.Now().Add(time.Duration(seconds) * time.Second)
	session, sessionName := keys.Session(c, role.AccountID, expires), c.Form.Get("RoleSessionName")
	return struct {
		ID      string    `xml:"Credentials>AccessKeyId"`
		Secret  string    `xml:"Credentials>SecretAccessKey"`
		Token   string    `xml:"Credentials>SessionToken"`
		Expires wire.Time `xml:"Credentials>Expiration"`
		ARN     string    `xml:"AssumedRoleUser>Arn"`
		RoleID  string    `xml:"AssumedRoleUser>AssumedRoleId"`
	}{
		session.AccessKeyID, session.SecretAccessKey, session.SessionToken, wire.Time(expires),
		"arn:" + role.Partition + ":sts::" + role.AccountID + ":assumed-role/" + name + "/" + sessionName,
		"AROA" + role.AccountID + ":" + sessionName,
	}, nil
}
