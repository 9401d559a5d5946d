// Command kloi plans and applies many CloudFormation stacks as one graph.
package main

import (
	"os"

	"github.com/kloi/kloi/cmd/internal/cli"
)

// version is set by a release build, with -ldflags "-X main.version=...".
var version string

func main() { os.Exit(cli.Main(version)) }
