//go:build interop

package state_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/aws"
	"github.com/kloi/kloi/state"
)

// startBucket starts moto with an empty bucket, and points the environment at it.
func startBucket(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().(*net.TCPAddr)
	check(listener.Close())
	moto := exec.CommandContext(t.Context(), "moto_server", "-H", "127.0.0.1", "-p", fmt.Sprint(address.Port))
	check(moto.Start())
	t.Cleanup(func() { _ = moto.Wait() })
	endpoint, none := "http://"+address.String(), filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	for range 1200 {
		if response, err := http.DefaultClient.Do(must(http.NewRequest(http.MethodPut, endpoint+"/bucket", nil))); err == nil {
			check(response.Body.Close())
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("moto did not start")
}

func TestEightProcessesShareStateInS3(t *testing.T) {
	const processes, turns = 8, 3
	name := os.Getenv("KLOI_TEST_CHILD")
	if name == "" {
		startBucket(t)
	}
	pool := aws.New(aws.Options{})
	defer pool.Close()
	open := func() *state.Store {
		return shared(t.TempDir(), pool.Bucket(providers.Target{Region: "us-east-1"}, "bucket"))
	}
	if name != "" {
		takeTurns(open(), name, turns, 50*time.Millisecond)
		return
	}

	racers := map[*exec.Cmd]*bytes.Buffer{}
	for i := range processes {
		cmd, output := child(t, fmt.Sprint("racer", i)), &bytes.Buffer{}
		cmd.Stdout, cmd.Stderr = output, output
		check(cmd.Start())
		racers[cmd] = output
	}
	for cmd, output := range racers {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	}
	wantTurns(t, open(), processes*turns)

	options := sharedOptions(t.TempDir(), pool.Bucket(providers.Target{Region: "us-east-1"}, "bucket"))
	options.Workspace = "Staging"
	apply(must(state.New(options)), record("vpc", "v1"))
	if holders := must(open().Holders(t.Context())); len(holders) != 1 || holders[key("vpc")] != "Staging" {
		t.Errorf("holders are %v", holders)
	}
}
