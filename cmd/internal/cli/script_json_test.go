package cli_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

var jsonStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

func cmdJSON(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, len(args) >= 2, "json FILE PATH [VALUE...]")
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &document))
	found := []any{document}
	for _, step := range jsonStep.FindAllString(args[1], -1) {
		var next []any
		for _, value := range found {
			next = append(next, descend(value, step)...)
		}
		found = next
	}
	var texts []string
	for _, value := range found {
		texts = append(texts, jsonText(value))
	}
	got, want := strings.Join(texts, " "), strings.Join(args[2:], " ")
	if matches := len(found) > 0 && (len(args) == 2 || got == want); matches == negated {
		ts.Fatalf("%s gives %q", args[1], texts)
	}
}

func descend(value any, step string) []any {
	if object, ok := value.(map[string]any); ok {
		if field, ok := object[step]; ok {
			return []any{field}
		}
		return nil
	}
	list, ok := value.([]any)
	if ok && step == "#" {
		return []any{len(list)}
	}
	selector := strings.Trim(step, "[]")
	key, want, filters := strings.Cut(selector, "=")
	var found []any
	for i, item := range list {
		object, _ := item.(map[string]any)
		if selector == "*" || selector == strconv.Itoa(i) || filters && jsonText(object[key]) == want {
			found = append(found, item)
		}
	}
	return found
}

func jsonText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
