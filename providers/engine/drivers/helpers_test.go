package drivers_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain leaves the SDK no way to find real credentials or another endpoint.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			check(os.Unsetenv(name))
		}
	}
	none := filepath.Join("testdata", "none")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none,
	} {
		check(os.Setenv(name, value))
	}
	m.Run()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
