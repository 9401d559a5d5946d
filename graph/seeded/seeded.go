// Package seeded makes property tests draw the same cases on every run. Test
// files import it for that effect; RAPID_SEED=0 draws fresh ones.
package seeded

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if os.Getenv("RAPID_SEED") != "" {
		return
	}
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
