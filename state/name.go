package state

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"
)

// A file is named CONFIG@WORKSPACE.db. No name holds a capital, since some file
// systems ignore case.
const (
	fileExtension   = ".db"
	packedExtension = ".gz"
	lockExtension   = ".lock"
	copyDirPrefix   = "shared-"
	maxName         = 64
)

// plain reports whether a name can stand in a file's name as it is.
func plain(name string) bool {
	return name != "" && len(name) <= maxName && !strings.ContainsAny(name[:1], "._-") &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

func validWorkspace(name string) bool {
	ascii := !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
	return ascii && plain(strings.ToLower(name))
}

// configPrefix hashes any name that is not plain, which also keeps the token in
// a URL out of sight.
func configPrefix(config string) string {
	if !plain(config) {
		config = "_" + shortHash(config)
	}
	return config + "@"
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// escapeCase writes "Prod" as "!prod".
func escapeCase(name string) string {
	var escaped strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			escaped.WriteByte('!')
		}
		escaped.WriteRune(unicode.ToLower(r))
	}
	return escaped.String()
}

// workspaceOf returns the workspace whose state file has this name, if it is
// one of the config with this prefix.
func workspaceOf(fileName, prefix string) (string, bool) {
	escaped := strings.TrimSuffix(strings.TrimPrefix(fileName, prefix), fileExtension)
	parts := strings.Split(escaped, "!")
	for i, part := range parts {
		if i > 0 && part != "" {
			parts[i] = strings.ToUpper(part[:1]) + part[1:]
		}
	}
	workspace := strings.Join(parts, "")
	return workspace, validWorkspace(workspace) && fileName == prefix+escapeCase(workspace)+fileExtension
}
