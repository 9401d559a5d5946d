package aws_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/aws"
)

const roleARN = "arn:aws:iam::210987654321:role/"

func useProfiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(`[profile keys]
region = ap-south-1
aws_access_key_id = profile
aws_secret_access_key = dummy
[profile empty]
region = ap-south-1
[profile role]
source_profile = keys
role_arn = `+roleARN+`by-profile
mfa_serial = device
`), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CONFIG_FILE", path)
}

// answerSTS gives keys that are named after the role and last an hour.
func answerSTS(r *request) reply {
	keys := func(id string, lasts time.Duration) reply {
		return r.ok(element("Credentials", fields("AccessKeyId", id, "SecretAccessKey", "dummy", "SessionToken", "dummy",
			"Expiration", stamp(time.Now().Add(lasts)))))
	}
	switch r.action {
	case "AssumeRole":
		return keys(strings.TrimPrefix(r.form.Get("RoleArn"), roleARN), time.Hour)
	case "GetSessionToken":
		return keys("with-mfa", 12*time.Hour)
	}
	return r.ok(fields("Account", account))
}

func TestEachTargetSignsWithItsOwnKeys(t *testing.T) {
	useProfiles(t)
	for want, credentials := range map[string]stack.Credentials{
		"environment": {},
		"profile":     {Profile: "keys"},
		"deploy":      {Profile: "keys", RoleARN: roleARN + "deploy", ExternalID: "outside"},
	} {
		s := newScript(t, answerSTS)
		pool := s.pool(aws.Options{})
		for _, region := range []string{region, "us-east-1"} {
			must(pool.Provider(providers.Target{Region: region, Credentials: credentials}).Account(t.Context()))
		}
		if calls := s.calls("GetCallerIdentity"); len(calls) != 1 || calls[0].key != want {
			t.Errorf("%s: %d identity calls, the first signed by %s", want, len(calls), calls[0].key)
		}
		for _, r := range s.calls("AssumeRole") {
			if r.key != "profile" || r.form.Get("ExternalId") != "outside" || r.nth > 1 {
				t.Errorf("AssumeRole %d by %s: %v", r.nth, r.key, r.form)
			}
		}
	}
}

func TestMissingCredentialsAreExplainedAndNeverReplaced(t *testing.T) {
	useProfiles(t)
	check := func(credentials stack.Credentials, want string) {
		t.Helper()
		s := newScript(t, func(*request) reply { return denied() })
		_, err := s.pool(aws.Options{}).Provider(providers.Target{Region: region, Credentials: credentials}).Stack(t.Context(), "app")
		if !errors.Is(err, providers.ErrCredentials) || !strings.Contains(err.Error(), want) || len(s.calls("DescribeStacks")) > 0 {
			t.Errorf("%+v: got %v, want %q and no call", credentials, err, want)
		}
	}
	check(stack.Credentials{Profile: "absent"}, `no profile "absent"`)
	check(stack.Credentials{Profile: "empty"}, `profile "empty"`)
	check(stack.Credentials{Profile: "role"}, "no terminal")
	check(stack.Credentials{RoleARN: roleARN + "deploy"}, "AssumeRole "+roleARN+"deploy: User is not authorized")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	check(stack.Credentials{}, "--local")
	check(stack.Credentials{RoleARN: roleARN + "deploy"}, "--local")
}

func TestOneMFACodeServesEveryRoleAndRefresh(t *testing.T) {
	useProfiles(t)
	synctest.Test(t, func(t *testing.T) {
		asked := 0
		s := newScript(t, answerSTS)
		pool := s.pool(aws.Options{MFA: func(string) (string, error) {
			asked++
			time.Sleep(5 * time.Minute) // longer than any call may take
			return "123456\n", nil
		}})
		for range 2 {
			var users sync.WaitGroup
			for want, credentials := range map[string]stack.Credentials{
				"a":          {Profile: "keys", RoleARN: roleARN + "a", MFASerial: "device"},
				"b":          {Profile: "keys", RoleARN: roleARN + "b", MFASerial: "device"},
				"by-profile": {Profile: "role"},
			} {
				users.Go(func() {
					keys, err := pool.Provider(providers.Target{Region: region, Credentials: credentials}).Keys(t.Context())
					if keys.AccessKeyID != want {
						t.Errorf("got keys %q, %v; want %q", keys.AccessKeyID, err, want)
					}
				})
			}
			users.Wait()
			time.Sleep(2 * time.Hour)
		}
		roles := s.calls("AssumeRole")
		if asked != 1 || len(roles) != 6 || s.calls("GetSessionToken")[0].form.Get("TokenCode") != "123456" {
			t.Errorf("asked %d times, for %d roles", asked, len(roles))
		}
		for _, r := range roles {
			if r.key != "with-mfa" {
				t.Errorf("a role was assumed with keys %q", r.key)
			}
		}
	})
}

func TestDefaultRegion(t *testing.T) {
	useProfiles(t)
	pool := newScript(t, answerSTS).pool(aws.Options{})
	if got, err := pool.DefaultRegion(t.Context(), stack.Credentials{Profile: "keys"}); got != "ap-south-1" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := pool.DefaultRegion(t.Context(), stack.Credentials{}); err == nil || !strings.Contains(err.Error(), "AWS_REGION") {
		t.Errorf("got %v", err)
	}
}

func TestASimulatedPoolSignsWithTheAccount(t *testing.T) {
	t.Setenv("AWS_PROFILE", "absent")
	s := newScript(t, func(r *request) reply { return r.ok(list("Stacks")) })
	pool := aws.New(aws.Options{Simulated: &http.Client{Transport: s}})
	defer pool.Close()
	accounts := map[string]bool{}
	for i, c := range []struct {
		target providers.Target
		want   string
	}{
		{providers.Target{}, account},
		{providers.Target{Account: "111111111111", Credentials: stack.Credentials{RoleARN: roleARN + "a"}}, "111111111111"},
		{providers.Target{Credentials: stack.Credentials{Profile: "dev", RoleARN: roleARN + "a", MFASerial: "device"}}, "210987654321"},
		{providers.Target{Credentials: stack.Credentials{Profile: "dev"}}, ""},
		{providers.Target{Credentials: stack.Credentials{Profile: "prod"}}, ""},
	} {
		c.target.Region = region
		p := pool.Provider(c.target)
		must(p.AllStacks(t.Context()))
		got := must(p.Account(t.Context()))
		if len(got) != 12 || accounts[got] || c.want != "" && got != c.want || s.calls("")[i].key != got {
			t.Errorf("%+v: account %s, signed by %s", c.target, got, s.calls("")[i].key)
		}
		accounts[got] = true
	}
}
