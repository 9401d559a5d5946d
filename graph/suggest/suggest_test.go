package suggest_test

import (
	"testing"

	"github.com/kloi/kloi/graph/suggest"
)

func TestHint(t *testing.T) {
	for _, test := range []struct {
		typed string
		known []string
		want  string
	}{
		{"netwrk", []string{"keys", "network"}, `; did you mean "network"?`},
		{"jion", []string{"json", "join"}, `; did you mean "join"?`},
		{"VPCID", []string{"VpcId"}, `; did you mean "VpcId"?`},
		{"db", []string{"ec", "queue"}, "; choose from ec, queue"},
		{"zzz", []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}, "; choose from a, b, c, d, e, f, g, h and 2 more"},
		{"any", nil, ""},
	} {
		if got := suggest.Hint(test.typed, test.known); got != test.want {
			t.Errorf("Hint(%q) = %q, want %q", test.typed, got, test.want)
		}
	}
}
