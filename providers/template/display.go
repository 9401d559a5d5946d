package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// String is for display, on one line, and never shows a secret: text as
// written, lists and maps as compact JSON, "(secret)", "(known after apply)",
// and symbols as ${Vpc}, ${Db.Endpoint.Address}, ${import:name}.
func (v Value) String() string {
	if v.isCollection() && !v.has(secret) {
		return escapeControls(string(v.appendJSON(nil, Value.shownJSON)))
	}
	return escapeControls(v.shown())
}

// Reveals reports whether a secret's text can be part of the value. Unlike
// Secret, it does not count a secret that only decides an Fn::If.
func (v Value) Reveals() bool {
	if !v.Secret() || v.has(secret) {
		return v.Secret()
	}
	return len(v.items) == 0 || slices.ContainsFunc(v.items[choose(v.calls(fnIf), 1, 0):], Value.Reveals)
}

// Written is String with a scalar's line breaks left in, to be shown line by line.
func (v Value) Written() string { return v.shown() }

// shown is the display of a scalar or a call, before any escaping.
func (v Value) shown() string {
	switch {
	case v.Absent():
		return "(none)"
	case v.is(unknownKind) || v.is(callKind) && v.has(unknown) && v.fn.isLossy():
		return "(known after apply)"
	case v.has(secret) || v.Secret() && !v.isCollection():
		return "(secret)"
	case v.isCollection():
		return v.String()
	case v.is(symbolKind):
		return v.symbol.String()
	case v.is(faultKind):
		return "(error)"
	case v.is(callKind):
		return v.shownCall(v.fn)
	case len(v.items) > 0:
		return v.shownCall(fnBase64)
	case v.written != "":
		return v.written
	}
	return v.text
}

func (v Value) shownCall(fn function) string {
	arguments := v.items
	if fn == fnFindInMap {
		arguments = arguments[:3] // not the whole mapping
	}
	parts := make([]string, len(arguments))
	for i, argument := range arguments {
		parts[i] = argument.shown()
	}
	if fn == fnConcat || fn == fnDynamic {
		return strings.Join(parts, "")
	}
	return fn.name() + "(" + strings.Join(parts, ", ") + ")"
}

func (v Value) shownJSON(out []byte) ([]byte, bool) {
	switch {
	case v.isCollection() && !v.has(secret):
		return out, false
	case v.has(unquoted) && !v.Secret():
		return append(out, v.shown()...), true
	}
	return appendQuoted(out, v.shown()), true
}

func (v Value) revealedJSON(out []byte) ([]byte, bool) {
	switch {
	case v.Absent():
		return append(out, "null"...), true
	case v.isCollection():
		return out, false
	case v.has(unquoted):
		return append(out, v.text...), true
	}
	return appendQuoted(out, v.text), true
}

// appendJSON writes the lists and maps that leaf leaves to it, in written order.
func (v Value) appendJSON(out []byte, leaf func(Value, []byte) ([]byte, bool)) []byte {
	if out, done := leaf(v, out); done {
		return out
	}
	brackets := "[]"
	if v.is(mapKind) {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.items {
		if i > 0 {
			out = append(out, ',')
		}
		if v.is(mapKind) {
			out = append(appendQuoted(out, v.keys[i]), ':')
		}
		out = item.appendJSON(out, leaf)
	}
	return append(out, brackets[1])
}

func appendQuoted(out []byte, text string) []byte {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return append(out, strings.TrimSuffix(quoted.String(), "\n")...)
}

func escapeControls(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var out strings.Builder
	for _, char := range text {
		if unicode.IsControl(char) {
			out.WriteString(strings.Trim(strconv.QuoteRune(char), "'"))
		} else {
			out.WriteRune(char)
		}
	}
	return out.String()
}

// RevealJSON encodes a known value, secrets and all, for the engine.
func (v Value) RevealJSON() ([]byte, error) {
	if !v.Known() {
		return nil, fmt.Errorf("the value %s is not known yet", clip(v.String()))
	}
	return v.appendJSON(nil, Value.revealedJSON), nil
}

// ValueFromJSON reads what RevealJSON wrote.
func ValueFromJSON(data []byte) (Value, error) {
	node, err := new(reader).readJSON(string(data))
	if err != nil {
		return Value{}, errors.New("a stored value is not valid JSON") // the cause could quote a secret
	}
	return node.literal(), nil
}
