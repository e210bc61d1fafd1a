package serialize

import (
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

type yamlFormat struct {
	FlowStyle     *bool    `arg:"default_flow_style"`
	Quote         string   `arg:"default_style"`
	AllowUnicode  bool     `arg:"allow_unicode"`
	SortKeys      bool     `arg:"sort_keys" default:"true"`
	Indent        int      `arg:"indent"`
	Width         float64  `arg:"width"`
	ExplicitStart bool     `arg:"explicit_start"`
	ExplicitEnd   bool     `arg:"explicit_end"`
	_             struct{} `unsupported:"canonical,line_break,encoding,version,tags"`
}

func (f *yamlFormat) dump(v value.Value) (string, error) {
	const widest = 1 << 30 // People write .inf for no folding.
	style := saltyaml.Style{
		Layout: saltyaml.LayoutOf(f.FlowStyle), Unicode: f.AllowUnicode, Unsorted: !f.SortKeys,
		Indent: f.Indent, Width: int(min(f.Width, widest)), ExplicitStart: f.ExplicitStart, ExplicitEnd: f.ExplicitEnd,
	}
	switch f.Quote {
	case "":
	case `'`, `"`, "|":
		style.Quote = f.Quote[0]
	default:
		return "", fmt.Errorf(`default_style must be ', " or |, not %s`, f.Quote)
	}
	text, err := saltyaml.Dump(v, style)
	if body, ended := strings.CutSuffix(text, "\n...\n"); ended {
		return body, err
	}
	return strings.TrimSuffix(text, "\n"), err
}

func (f *yamlFormat) load(text string) (value.Value, error) { return saltyaml.LoadForeign(text) }
