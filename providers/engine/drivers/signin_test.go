package drivers_test

import (
	"crypto/sha1" //nolint:gosec // The SDK names its cache files so.
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kloi/kloi/providers/engine/drivers"
)

// hostRecorder sends nothing, and refuses each request.
type hostRecorder []string

func (h *hostRecorder) Do(r *http.Request) (*http.Response, error) {
	*h = append(*h, r.URL.Host)
	return &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{}, Body: http.NoBody}, nil
}

func TestSigningInStaysAtTheEndpoint(t *testing.T) {
	home := t.TempDir()
	write := func(name, text string) string {
		file := filepath.Join(home, name)
		check(os.MkdirAll(filepath.Dir(file), 0o700))
		check(os.WriteFile(file, []byte(text), 0o600))
		return file
	}
	for session, expires := range map[string]string{"fresh": "2999", "stale": "2000"} {
		write(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte(session))), //nolint:gosec // As above.
			`{"accessToken": "t", "refreshToken": "r", "clientId": "c", "clientSecret": "s", "expiresAt": "`+expires+`-01-01T00:00:00Z"}`)
	}
	const role, sso = "\nrole_arn = arn:aws:iam::123456789012:role/r\n", "\nsso_account_id = 123456789012\nsso_role_name = r\n"
	const portal = "\nsso_region = us-east-1\nsso_start_url = https://portal.invalid\n"
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_CONFIG_FILE", write("config", "[profile keys]\naws_access_key_id = test\naws_secret_access_key = test\n"+
		"[profile role]"+role+"source_profile = keys\n[profile chain]"+role+"source_profile = role\nregion = eu-west-1\n"+
		"[profile web]"+role+"web_identity_token_file = "+write("token", "t")+"\n"+
		"[profile sso]"+sso+"sso_session = fresh\n[sso-session fresh]"+portal+
		"[profile refresh]"+sso+"sso_session = stale\n[sso-session stale]"+portal))
	wantHost := func(profile, want string) {
		t.Setenv("AWS_PROFILE", profile)
		var hosts hostRecorder
		_, err := must(drivers.Connect(t.Context(), "http://cloud.invalid", &hosts)).Zones(t.Context(), "eu-west-1")
		if !slices.Equal(hosts, hostRecorder{want}) {
			t.Errorf("profile %s called %q, want %s: %v", profile, hosts, want, err)
		}
	}
	for _, profile := range []string{"keys", "role", "chain", "web", "sso", "refresh"} {
		wantHost(profile, "cloud.invalid")
	}
	t.Setenv("AWS_ENDPOINT_URL_STS", "http://sts.invalid")
	wantHost("role", "sts.invalid")
}
