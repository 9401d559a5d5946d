package config

import (
	"os"
	"strings"
)

// UseProxyVariable makes PROXY count as HTTPS_PROXY and HTTP_PROXY where those
// are unset. Call it before the first request: Go reads them only once.
func UseProxyVariable() error {
	proxy := strings.TrimSpace(os.Getenv("PROXY"))
	if proxy == "" {
		return nil
	}
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY"} {
		if os.Getenv(name) != "" || os.Getenv(strings.ToLower(name)) != "" {
			continue
		}
		if err := os.Setenv(name, proxy); err != nil {
			return err
		}
	}
	return nil
}
