package execcmd

import (
	"fmt"
	"os"
	"strings"
)

// slipIn guesses why a command's operands made no job, or one that matched nothing. The kind is that of the target.
func slipIn(words []string, kind string) string {
	if len(words) == 0 || kind != "" && kind != "glob" {
		return ""
	}
	target := words[0]
	if _, err := os.Lstat(target); err == nil {
		return fmt.Sprintf("%q is a file here. If the shell expanded a wildcard, put that in quotes: '*'", target)
	}
	switch {
	case strings.ContainsAny(target, " @"):
		return "A target that is an expression needs -C."
	case strings.Contains(target, ":"):
		return "A target that is a grain needs -G."
	case strings.Contains(target, ","):
		return "A target that is a list needs -L."
	case strings.Contains(target, ".") && (len(words) == 1 || !strings.Contains(words[1], ".")):
		return "The target comes first, and then the function: natron '*' test.ping"
	}
	return ""
}
