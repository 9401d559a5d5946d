package aws_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/aws"
)

// refusingHosts notes where calls would go, and refuses them in process.
type refusingHosts []string

func (h *refusingHosts) RoundTrip(r *http.Request) (*http.Response, error) {
	*h = append(*h, r.URL.Host)
	return &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("")), Request: r}, nil
}

func TestSigningInGoesToTheEndpointToo(t *testing.T) {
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
		"[profile role]\nsource_profile = keys\nrole_arn = " + roleARN + "a\n" +
		"[profile web]\nrole_arn = " + roleARN + "a\nweb_identity_token_file = " + write(filepath.Join(home, "token"), "dummy") + "\n"
	for session, year := range map[string]int{"sso": 2999, "lapsed": 2000} {
		profiles += fmt.Sprintf("[profile %s]\nsso_session = %[1]s\nsso_account_id = %s\nsso_role_name = a\n"+
			"[sso-session %[1]s]\nsso_region = %[3]s\nsso_start_url = https://sso.invalid\n", session, account, region)
		write(must(ssocreds.StandardCachedTokenFilepath(session)), fmt.Sprintf(`{"accessToken": "dummy", "refreshToken": "dummy",
			"clientId": "dummy", "clientSecret": "dummy", "expiresAt": "%d-01-01T00:00:00Z"}`, year))
	}
	t.Setenv("AWS_CONFIG_FILE", write(filepath.Join(home, "config"), profiles))
	t.Setenv("AWS_ENDPOINT_URL", "http://all.invalid")
	check := func(profile, want string) {
		var hosts refusingHosts
		pool := aws.New(aws.Options{HTTPClient: &http.Client{Transport: &hosts}})
		defer pool.Close()
		_, err := pool.Provider(providers.Target{Region: region, Credentials: stack.Credentials{Profile: profile}}).Keys(t.Context())
		if !errors.Is(err, providers.ErrCredentials) || !slices.Equal(hosts, []string{want}) {
			t.Errorf("%s: called %v, and got %v", profile, hosts, err)
		}
	}
	for _, profile := range []string{"role", "web", "sso", "lapsed"} {
		check(profile, "all.invalid")
	}
	t.Setenv("AWS_ENDPOINT_URL_STS", "http://sts.invalid")
	check("role", "sts.invalid")
}
