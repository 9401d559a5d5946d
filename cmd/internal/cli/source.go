package cli

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
)

func configVariable(getenv func(string) string) string {
	return strings.TrimSpace(getenv("KLOI_CONFIG"))
}

// confirmConfig guards against a KLOI_CONFIG that was exported long ago and
// silently beats the flag just typed.
func (s *session) confirmConfig() error {
	used, ignored := configVariable(s.getenv), strings.TrimSpace(s.line.Config)
	if used == "" || ignored == "" || sameConfig(used, ignored) {
		return nil
	}
	used = withoutTokens(used)
	s.view.Warn(fmt.Sprintf("using %s from KLOI_CONFIG, not %s from --config", used, withoutTokens(ignored)))
	if !s.line.changesStacks() {
		return nil
	}
	if !s.view.Interactive() {
		return errors.New("KLOI_CONFIG and --config differ, and there is no terminal to confirm which is meant; unset KLOI_CONFIG or leave out --config")
	}
	return s.confirm("Go on with " + used + "?")
}

func sameConfig(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func withoutTokens(source string) string {
	if !strings.Contains(source, "://") {
		return source
	}
	address, err := url.Parse(source)
	if err != nil {
		return "a URL"
	}
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}
