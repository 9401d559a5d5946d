// Command kloi-server serves kloi's engine over HTTP, as a CloudFormation service.
package main

import (
	"os"

	"github.com/kloi/kloi/cmd/internal/server"
)

// version is set by a release build, with -ldflags "-X main.version=...".
var version string

func main() { os.Exit(server.Main(version)) }
