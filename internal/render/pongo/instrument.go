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
	textName  = reserved + "text"
	valueName = reserved + "value"
	keysName  = reserved + "keys"
	pairsName = reserved + "pairs"
	pairName  = reserved + "pair"
)

const verbatim = "{% verbatim %}"

const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

type patterns struct{ markup, statement, valued, loop, literalDefault, saltCall *regexp.Regexp }

var compiled = sync.OnceValue(func() patterns {
	inside := `(?:` + quoted + `|[^"'])*?`
	return patterns{
		markup:         regexp.MustCompile(`(?s)\{% verbatim %\}.*?\{% endverbatim %\}|\{#[^\n]*?#\}|\{\{` + inside + `\}\}|\{%` + inside + `%\}`),
		statement:      regexp.MustCompile(`(?s)^(\{%-?)\s*(for|macro|block)\b(.*?)(-?)%\}$`),
		valued:         regexp.MustCompile(`(?s)^(\{\{-?|\{%-?\s*set\s+\w+\s*=)(.*?\S.*?)(-?[%}]\})$`),
		loop:           regexp.MustCompile(`(?s)^\s*(\w+)\s*(?:,\s*(\w+))?\s+in\b(.*?)(\s+reversed)?(\s+sorted)?\s*$`),
		saltCall:       regexp.MustCompile(`\bsalt\[["'](\w+\.\w+)["']\]\(`),
		literalDefault: regexp.MustCompile(`=\s*(?:` + quoted + `|-?[0-9.]+|true|false)\s*[,)]`),
	}
})

// instrument adds, without moving any line, a call to step inside whatever can repeat or recurse,
// and calls that count the text that is made. pongo2 has no hook for that, and a stack overflow cannot be recovered from.
func instrument(file *diag.File) (string, error) {
	var out strings.Builder
	done := 0
	for _, span := range compiled().markup.FindAllStringIndex(file.Text, -1) {
		if strings.HasPrefix(file.Text[span[0]:], "{#") {
			continue
		}
		tag, err := instrumentTag(file.Text[span[0]:span[1]])
		if err != nil {
			return "", diag.Errorf(file.Locate(strings.Count(file.Text[:span[0]], "\n")+1, 0), "%w", err)
		}
		out.WriteString(counted(file.Text[done:span[0]], tag) + tag)
		done = span[1]
	}
	return out.String() + counted(file.Text[done:], ""), nil
}

// counted follows literal text with a call that counts it, and that trims it if the next tag would have.
func counted(text, next string) string {
	size, trim := len(text), ""
	if strings.HasPrefix(next, verbatim) {
		size += len(next)
	} else if len(next) > 2 && next[2] == '-' {
		trim = "-"
	}
	if size == 0 {
		return text
	}
	body := strings.TrimRight(text, "{") // After a brace, the call's own would be misread.
	return fmt.Sprintf("%s{{%s %s(%d) }}%s", body, trim, textName, size, text[len(body):])
}

func instrumentTag(tag string) (string, error) {
	for _, name := range []string{stepName, textName, valueName} {
		if strings.Contains(tag, name) {
			return "", fmt.Errorf("the name %s is reserved", name)
		}
	}
	if !strings.HasPrefix(tag, verbatim) {
		tag = compiled().saltCall.ReplaceAllString(tag, "salt.$1(") // pongo2 cannot call a subscript.
	}
	tag = compiled().valued.ReplaceAllString(tag, "$1 "+valueName+"($2) $3")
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
