package sys

import (
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/reference"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// mayTake keeps plugins that the selection cannot name from being started.
func (sel Selection) mayTake(module string) bool {
	for _, pattern := range sel.Names {
		if first, _, _ := strings.Cut(pattern, "."); glob.Match(first, module) || strings.Contains(first, "*") {
			return true
		}
	}
	return len(sel.Names) == 0
}

func pluginDoc(name string, signature *call.Signature) value.Value {
	entry := reference.Entry{Name: name, Doc: signature.Doc}
	for _, p := range signature.Params {
		argument := reference.Argument{Name: p.Name, Doc: p.Doc, Facts: []string{"optional"}}
		if p.Required {
			argument.Facts = []string{"required"}
		} else if p.Default != nil {
			argument.Facts = []string{"default " + value.Str(p.Default)}
		}
		entry.Arguments = append(entry.Arguments, argument)
	}
	return entry.Text()
}

func pluginArgspec(signature *call.Signature) value.Value {
	names, defaults := value.NewList(), value.NewList()
	for _, p := range signature.Params {
		if names.Append(p.Name); !p.Required || defaults.Len() > 0 {
			defaults.Append(p.Default)
		}
	}
	return specOf(names, defaults, signature.Rest, signature.Extra)
}
