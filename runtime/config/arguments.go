package config

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/kloi/kloi/graph/suggest"
)

// argumentFault is a fault in a call, and the keyword at fault if there is one.
type argumentFault struct {
	keyword string
	err     error
}

// bind matches arguments to names, of which the first few may be given by
// position. A name with no argument gets nil. It stands in for
// starlark.UnpackArgs, which stops at the first fault and suggests few names.
func bind(args starlark.Tuple, kwargs []starlark.Tuple, names []string, positional int) ([]starlark.Value, []argumentFault) {
	given := make([]starlark.Value, len(names))
	var faults []argumentFault
	if copy(given[:positional], args) < len(args) {
		advice := "give each as name = value"
		if positional == len(names) {
			advice = "it takes " + strings.Join(names, ", ")
		}
		faults = append(faults, argumentFault{err: fmt.Errorf("too many arguments without a name; %s", advice)})
	}
	for _, pair := range kwargs {
		keyword := string(pair[0].(starlark.String))
		switch index := slices.Index(names, keyword); {
		case index < 0:
			hint := "it takes " + strings.Join(names, ", ")
			if near, ok := suggest.Closest(keyword, names); ok {
				hint = fmt.Sprintf("did you mean %q?", near)
			}
			faults = append(faults, argumentFault{keyword, fmt.Errorf("unknown argument %q; %s", keyword, hint)})
		case given[index] != nil:
			faults = append(faults, argumentFault{keyword, fmt.Errorf("%s is given twice; remove one", keyword)})
		default:
			given[index] = pair[1]
		}
	}
	return given, faults
}

// bindAll is bind for a function that cannot go on after a fault. The first few names are required.
func bindAll(args starlark.Tuple, kwargs []starlark.Tuple, required int, names ...string) ([]starlark.Value, error) {
	given, faults := bind(args, kwargs, names, len(names))
	if len(faults) > 0 {
		return nil, faults[0].err
	}
	if missing := slices.Index(given[:required], nil); missing >= 0 {
		return nil, fmt.Errorf("%s is missing; add %s = VALUE", names[missing], names[missing])
	}
	return given, nil
}

// bindText is bindAll for a function whose first argument is a string, and the only one required.
func bindText(args starlark.Tuple, kwargs []starlark.Tuple, names ...string) (string, []starlark.Value, error) {
	given, err := bindAll(args, kwargs, 1, names...)
	if err != nil {
		return "", nil, err
	}
	text, err := asString(given[0])
	return text, given[1:], err
}

func isOmitted(value starlark.Value) bool { return value == nil || value == starlark.None }
