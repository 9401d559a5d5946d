package cli

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"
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
		case strings.Contains(word, ",") && l.node.Name != "cleanup":
			text += "\nput spaces between names, not commas"
		}
	}
	return errors.New(text)
}

// withTarget adds to each suggested command the flags that say what this run
// works on. Without them, advice from a rehearsal would point at AWS.
func (l *commandLine) withTarget(text string) string {
	if l.node == nil {
		return text
	}
	var flags string
	if l.Local {
		flags += " --local"
	}
	for _, flag := range [][2]string{{"workspace", l.Workspace}, {"config", withoutTokens(l.Config)}, {"state", l.State}} {
		if name, value := flag[0], flag[1]; value != "" {
			flags += " --" + name + " " + shellWord(value)
		}
	}
	suggested := regexp.MustCompile("`kloi (plan|apply|destroy|status|output|cancel|recover|forget|unlock)\\b[^`]*")
	return suggested.ReplaceAllStringFunc(text, func(command string) string { return command + flags })
}

// shellWord quotes text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	if plainWord(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func plainWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./@:+", r)
	})
}
