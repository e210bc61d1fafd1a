package pongo

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/diag"
)

// The names that instrument adds to a template.
const (
	reserved  = "natron_"
	stepName  = reserved + "step"
	keysName  = reserved + "keys"
	pairsName = reserved + "pairs"
	pairName  = reserved + "pair"
)

const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

type patterns struct{ markup, statement, loop, literalDefault, saltCall *regexp.Regexp }

var compiled = sync.OnceValue(func() patterns {
	inside := `(?:` + quoted + `|[^"'])*?`
	return patterns{
		markup:         regexp.MustCompile(`(?s)\{% verbatim %\}.*?\{% endverbatim %\}|\{#[^\n]*?#\}|\{\{` + inside + `\}\}|\{%` + inside + `%\}`),
		statement:      regexp.MustCompile(`(?s)^(\{%-?)\s*(for|macro|block)\b(.*?)(-?)%\}$`),
		loop:           regexp.MustCompile(`(?s)^\s*(\w+)\s*(?:,\s*(\w+))?\s+in\b(.*?)(\s+reversed)?(\s+sorted)?\s*$`),
		saltCall:       regexp.MustCompile(`\bsalt\[["'](\w+\.\w+)["']\]\(`),
		literalDefault: regexp.MustCompile(`=\s*(?:` + quoted + `|-?[0-9.]+|true|false)\s*[,)]`),
	}
})

// instrument adds, without moving any line, a call to step inside whatever can repeat or recurse.
// pongo2 has no hook for that, and a stack overflow cannot be recovered from.
func instrument(file *diag.File) (string, error) {
	var out strings.Builder
	done := 0
	for _, span := range compiled().markup.FindAllStringIndex(file.Text, -1) {
		tag, err := instrumentTag(file.Text[span[0]:span[1]])
		if err != nil {
			return "", diag.Errorf(file.Locate(strings.Count(file.Text[:span[0]], "\n")+1, 0), "%w", err)
		}
		out.WriteString(file.Text[done:span[0]] + tag)
		done = span[1]
	}
	return out.String() + file.Text[done:], nil
}

func instrumentTag(tag string) (string, error) {
	if strings.Contains(tag, stepName) {
		return "", fmt.Errorf("the name %s is reserved", stepName)
	}
	if !strings.HasPrefix(tag, "{% verbatim %}") {
		tag = compiled().saltCall.ReplaceAllString(tag, "salt.$1(") // pongo2 cannot call a subscript.
	}
	parts := compiled().statement.FindStringSubmatch(tag)
	if parts == nil {
		return tag, nil
	}
	opening, keyword, rest, trim := parts[1], parts[2], parts[3], parts[4]
	unpack := ""
	switch keyword {
	case "macro":
		// A default is worked out before the body, so a call in one could recurse unchecked.
		if strings.Contains(compiled().literalDefault.ReplaceAllString(rest, ""), "=") {
			return "", fmt.Errorf("a %s's defaults must be plain strings, numbers or booleans", keyword)
		}
	case "for":
		rest, unpack = orderLoop(rest)
	}
	return fmt.Sprintf("%s %s%s %%}%s{{ %s() %s}}", opening, keyword, rest, unpack, stepName, trim), nil
}

// orderLoop makes a loop over a mapping keep the mapping's order, where pongo2's is random.
func orderLoop(header string) (ordered, unpack string) {
	parts := compiled().loop.FindStringSubmatch(header)
	if parts == nil || parts[5] != "" {
		return header, ""
	}
	key, item, subject, reversed := parts[1], parts[2], parts[3], parts[4]
	if item == "" {
		return fmt.Sprintf(" %s in %s(%s)%s", key, keysName, subject, reversed), ""
	}
	return fmt.Sprintf(" %s in %s(%s)%s", pairName, pairsName, subject, reversed),
		fmt.Sprintf("{%% set %s = %s.0 %%}{%% set %s = %[2]s.1 %%}", key, pairName, item)
}
