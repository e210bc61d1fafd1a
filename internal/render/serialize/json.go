package serialize

import (
	"errors"
	"fmt"

	"github.com/natron-cm/natron/internal/value"
)

type jsonFormat struct {
	Indent     value.Value `arg:"indent"`
	SortKeys   bool        `arg:"sort_keys"`
	ASCII      bool        `arg:"ensure_ascii"`
	Separators []string    `arg:"separators"`
	_          struct{}    `unsupported:"skipkeys,allow_nan,default,cls" inert:"check_circular"`
}

func (f *jsonFormat) dump(v value.Value) (string, error) {
	const deepestIndent = 1000
	options := value.JSONOptions{SortKeys: f.SortKeys, ASCII: f.ASCII}
	switch indent := f.Indent.(type) {
	case nil:
	case string:
		options.Indent = &indent
	case int:
		options.Indent = value.Spaces(min(indent, deepestIndent))
	case bool:
		if options.Indent = value.Spaces(0); indent {
			options.Indent = value.Spaces(1)
		}
	default:
		return "", fmt.Errorf("indent must be a number or text, not %s", value.TypeName(indent))
	}
	switch len(f.Separators) {
	case 0:
	case 2:
		options.ItemSeparator, options.KeySeparator = f.Separators[0], f.Separators[1]
	default:
		return "", errors.New("separators must be a pair: the one between items, and the one after a key")
	}
	out, err := value.AppendJSON(nil, v, options)
	return string(out), err
}

func (f *jsonFormat) load(text string) (value.Value, error) { return value.ParseJSON(text) }
