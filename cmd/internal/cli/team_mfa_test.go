//go:build unix

package cli_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kloi/kloi/providers/engine"
)

const (
	twoRoles = `
stacks.defaults(template = {"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}})
for account in ["111111111111", "222222222222"]:
    stacks.defaults(assume_role = {
        "arn": "arn:aws:iam::%s:role/deploy" % account, "external_id": "web", "mfa_serial": "arn:aws:iam::123456789012:mfa/me"})
    for region in ["eu-west-1", "us-east-1"]:
        stacks.add(stacks.new("app", region, id = account + "/" + region))
`
	sessionKeys = `<GetSessionTokenResponse><GetSessionTokenResult><Credentials>
<AccessKeyId>123456789012</AccessKeyId><SecretAccessKey>dummy</SecretAccessKey><SessionToken>dummy</SessionToken>
<Expiration>2200-01-01T00:00:00Z</Expiration></Credentials></GetSessionTokenResult></GetSessionTokenResponse>`
)

func TestTerminalOneMFACodeServesEveryRoleAndRenewal(t *testing.T) {
	t.Parallel()
	service := startService(t)
	if err := service.simulate(engine.Options{}); err != nil {
		t.Fatal(err)
	}
	once := func(action, match string, answer func(http.ResponseWriter, string)) {
		service.addScript(&scripted{action: action, match: regexp.MustCompile(match), left: 1, answer: answer})
	}
	once("sts:GetSessionToken", "TokenCode=123456", func(w http.ResponseWriter, _ string) { _, _ = io.WriteString(w, sessionKeys) })
	once("CreateStack", "", func(w http.ResponseWriter, action string) {
		writeError(w, action, http.StatusForbidden, "ExpiredToken", "The security token included in the request is expired")
	})
	d := &desk{t: t, dir: t.TempDir()}
	d.environ = append(isolatedAWS(service.url, d.dir), "TERM=xterm-256color", "HOME="+d.dir, "GORACE=atexit_sleep_ms=0")
	if err := os.WriteFile(filepath.Join(d.dir, "config.star"), []byte(twoRoles), 0o644); err != nil {
		t.Fatal(err)
	}

	text := d.start("apply --all --yes --poll 5ms").answer("MFA code for", "123456\r").ends(0, "4 created")
	service.mu.Lock()
	defer service.mu.Unlock()
	if assumed := service.calls["sts:AssumeRole"]; strings.Count(text, "MFA code for") != 1 || assumed != 3 {
		t.Errorf("%d roles were assumed, not two and a renewal, or the code was asked for again:\n%s", assumed, text)
	}
}
