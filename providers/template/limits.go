package template

import "fmt"

// Size limits that AWS sets.
const (
	MaxInlineBytes = 51_200
	MaxBytes       = 1_000_000
)

// Other quotas that AWS sets.
const (
	maxResources        = 500
	maxMembers          = 200 // of Parameters, Outputs, Mappings and each level of a mapping
	maxNameLength       = 255
	maxDescriptionBytes = 1024
	maxParameterBytes   = 4096
)

// Limits of our own, which bound the time and memory that any template can take.
const (
	maxNesting      = 200     // levels of a document
	maxNodes        = 250_000 // scalars, lists and maps in a document
	maxEvalDepth    = 1000    // levels of functions, through the conditions that they name
	maxLoopRounds   = 50_000  // of all Fn::ForEach loops together
	maxStackDepth   = 20
	maxNestedStacks = 2500
	maxNotes        = 100 // repeated keys, warnings or unresolved names that are reported
	maxSuggestions  = 1000

	// A value weighs the bytes of its text, plus partWeight for each of its parts.
	partWeight     = 100
	maxValueWeight = 10_000_000
	maxTotalWeight = 100_000_000 // of one evaluation, nested stacks included
)

func limitError(line int, hint, format string, args ...any) *Error {
	return &Error{Line: line, Message: "Template error: " + fmt.Sprintf(format, args...), Hint: hint, overLimit: true}
}

func valueTooLarge() *Error {
	return limitError(0, "look for functions or conditions that repeat each other", "a value grows past the limit of %d MB", maxValueWeight/1_000_000)
}

// budget is what one evaluation has used so far.
type budget struct {
	weight, rounds, stacks int
}

func (b *budget) spend(weight int) error {
	if b.weight += weight; b.weight > maxTotalWeight {
		return limitError(0, "split the stack, or repeat less", "the evaluated template grows past the limit of %d MB", maxTotalWeight/1_000_000)
	}
	return nil
}
