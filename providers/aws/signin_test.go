package aws_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/aws"
)

// portal is a transport that answers in process, and needs no signature.
type portal func(*http.Request) (status int, err error)

func (answer portal) RoundTrip(r *http.Request) (*http.Response, error) {
	status, err := answer(r)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("")), Request: r}, nil
}

func (answer portal) signIn(t *testing.T, profile string) error {
	pool := aws.New(aws.Options{HTTPClient: &http.Client{Transport: answer}})
	defer pool.Close()
	_, err := pool.Provider(providers.Target{Region: region, Credentials: stack.Credentials{Profile: profile}}).Keys(t.Context())
	if !errors.Is(err, providers.ErrCredentials) {
		t.Fatalf("%s: got %v", profile, err)
	}
	return err
}

func useSignInProfiles(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	write := func(path, text string) string {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	profiles := "[profile keys]\naws_access_key_id = a\naws_secret_access_key = dummy\n" +
		"[profile console]\nlogin_session = arn:aws:iam::" + account + ":user/a\n" +
		"[profile role]\nsource_profile = keys\nrole_arn = " + roleARN + "a\n" +
		"[profile web]\nrole_arn = " + roleARN + "a\nweb_identity_token_file = " + write(filepath.Join(home, "token"), "dummy") + "\n"
	for session, year := range map[string]int{"sso": 2999, "lapsed": 1999} {
		profiles += fmt.Sprintf("[profile %s]\nsso_session = %[1]s\nsso_account_id = %s\nsso_role_name = a\n"+
			"[sso-session %[1]s]\nsso_region = %[3]s\nsso_start_url = https://sso.invalid\n", session, account, region)
		write(must(ssocreds.StandardCachedTokenFilepath(session)), fmt.Sprintf(`{"accessToken": "dummy", "refreshToken": "dummy",
			"clientId": "dummy", "clientSecret": "dummy", "expiresAt": "%d-01-01T00:00:00Z"}`, year))
	}
	t.Setenv("AWS_CONFIG_FILE", write(filepath.Join(home, "config"), profiles))
}

func TestSigningInGoesToTheEndpointToo(t *testing.T) {
	useSignInProfiles(t)
	t.Setenv("AWS_ENDPOINT_URL", "http://all.invalid")
	check := func(profile, want string) {
		var hosts []string
		err := portal(func(r *http.Request) (int, error) {
			hosts = append(hosts, r.URL.Host)
			return http.StatusForbidden, nil
		}).signIn(t, profile)
		if !slices.Equal(hosts, []string{want}) {
			t.Errorf("%s: called %v, and got %v", profile, hosts, err)
		}
	}
	for _, profile := range []string{"role", "web", "sso", "lapsed"} {
		check(profile, "all.invalid")
	}
	t.Setenv("AWS_ENDPOINT_URL_STS", "http://sts.invalid")
	check("role", "sts.invalid")
}

func TestSigningInAgainIsAdvisedOnlyWhereItHelps(t *testing.T) {
	useSignInProfiles(t)
	refused := portal(func(*http.Request) (int, error) { return http.StatusBadRequest, nil })
	for profile, want := range map[string]string{"lapsed": "`aws sso login --profile lapsed`", "console": "`aws login --profile console`"} {
		if err := refused.signIn(t, profile); !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, profile := range []string{"web", "sso", "lapsed"} {
		synctest.Test(t, func(t *testing.T) {
			hung := portal(func(r *http.Request) (int, error) {
				<-r.Context().Done()
				return 0, r.Context().Err()
			})
			began := time.Now()
			if err := hung.signIn(t, profile); strings.Contains(err.Error(), "login") || time.Since(began) > 2*time.Minute {
				t.Errorf("%s: a hung connection gave %v after %v", profile, err, time.Since(began))
			}
		})
	}
}

func TestAMetadataServiceThatIsNotThereIsSoonGivenUp(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://127.0.0.1:9")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	synctest.Test(t, func(t *testing.T) {
		began, calls := time.Now(), 0
		err := portal(func(r *http.Request) (int, error) {
			if calls++; r.URL.Host != "127.0.0.1:9" {
				t.Errorf("called %s", r.URL)
			}
			time.Sleep(250 * time.Millisecond) // as long as the SDK waits for a connection
			return 0, &net.OpError{Op: "dial", Err: os.ErrDeadlineExceeded}
		}).signIn(t, "")
		if !strings.Contains(err.Error(), "none were found") || calls == 0 || time.Since(began) > 2*time.Second {
			t.Errorf("got %v after %d calls and %v", err, calls, time.Since(began))
		}
	})
}
