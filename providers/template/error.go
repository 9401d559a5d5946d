package template

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kloi/kloi/graph/suggest"
)

// Error is a fault in a template or its parameters. It never holds a secret.
type Error struct {
	Line int
	// Message is in AWS's wording where that is known: the engine returns it as it is.
	Message string
	// Hint is the next step, for kloi's users.
	Hint string
	// overLimit marks a refusal that no condition or macro can excuse.
	overLimit bool
}

// Error gives "line N: Message; Hint".
func (e *Error) Error() string {
	text := e.Message
	if e.Hint != "" {
		text = strings.TrimSuffix(text, ".") + "; " + e.Hint
	}
	if e.Line > 0 {
		return fmt.Sprintf("line %d: %s", e.Line, text)
	}
	return text
}

func formatError(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: "Template format error: " + fmt.Sprintf(format, args...)}
}

// functionError is a fault in a function's arguments. The evaluator adds the line.
func functionError(format string, args ...any) *Error {
	return &Error{Message: "Template error: " + fmt.Sprintf(format, args...)}
}

func (e *Error) hint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// suggesting hints at the known name that was meant, if any is known.
func (e *Error) suggesting(typed string, known []string) *Error {
	if hint := suggest.Hint(clip(typed), known[:min(len(known), maxSuggestions)]); hint != "" {
		e.Hint = strings.TrimPrefix(hint, "; ")
	}
	return e
}

// at gives the error a line, unless it has a more exact one.
func at(line int, err error) error {
	if fault, ok := errors.AsType[*Error](err); ok && fault.Line == 0 {
		fault.Line = line
	}
	return err
}

// excusable returns the error if it matters only once its expression is certainly used.
func excusable(err error) (*Error, bool) {
	fault, ok := errors.AsType[*Error](err)
	return fault, ok && !fault.overLimit
}

// suggestingNear replaces the hint only if a known name is close to the typed one.
func (e *Error) suggestingNear(typed string, known []string) *Error {
	if name, ok := suggest.Closest(clip(typed), known[:min(len(known), maxSuggestions)]); ok {
		return e.hint("did you mean %q?", name)
	}
	return e
}
