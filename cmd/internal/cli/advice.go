package cli

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/kloi/kloi/cmd/internal/view"
)

// advise fits an error from below, which knows nothing of flags, to this command line.
func (l *commandLine) advise(err error) error {
	text := l.withTarget(err.Error())
	for _, word := range l.arguments {
		if !strings.Contains(text, strconv.Quote(word)) {
			continue
		}
		switch {
		case word == "all" && findFlag(l.node.Flags, "--all") != nil:
			text += "\nfor every stack, pass --all"
		case strings.HasSuffix(word, ".star"):
			text += "\nto name a config, pass it with -c"
		case l.node.Name == "apply" && (strings.HasSuffix(word, "plan") || strings.HasSuffix(word, ".json")):
			text += "\nto carry out a saved plan, pass it with --plan"
		case strings.Contains(word, ",") && l.node.Name != "cleanup":
			text += "\nput spaces between names, not commas"
		}
	}
	return errors.New(text)
}

// withTarget adds to each suggested command the flags that say what this run
// works on. Without them, advice from a rehearsal would point at AWS.
func (l *commandLine) withTarget(text string) string {
	if l.node == nil || !strings.Contains(text, "`kloi ") {
		return text
	}
	// A hook's line is only quoted. It names no command here, since "hook" is its first word.
	return regexp.MustCompile("(hook )?`kloi [^`]+").ReplaceAllStringFunc(text, func(suggested string) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(suggested, "`kloi "), " ")
		node := findCommand(l.root, name)
		if node == nil {
			return suggested
		}
		for _, flag := range l.targetFlags() {
			if findFlag(flagsOf(node), flag[0]) != nil {
				suggested += " " + strings.Join(flag, " ")
			}
		}
		return suggested
	})
}

// targetFlags gives the words of each flag that chooses stacks or state.
func (l *commandLine) targetFlags() [][]string {
	var flags [][]string
	if l.Local {
		flags = append(flags, []string{"--local"})
	}
	for _, flag := range [][2]string{{"--workspace", l.Workspace}, {"--config", withoutTokens(l.Config)}, {"--state", l.State}} {
		if flag[1] != "" {
			flags = append(flags, []string{flag[0], view.ShellWord(flag[1])})
		}
	}
	for _, pair := range l.Var {
		name, _, _ := strings.Cut(pair, "=")
		flags = append(flags, []string{"--var", view.ShellWord(name) + "=..."}) // the value may be a secret
	}
	return flags
}
