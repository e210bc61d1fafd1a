package render

import (
	"sync"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/render/filters"
	"github.com/natron-cm/natron/internal/render/serialize"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

func saltTags() []syntax.Tag {
	return []syntax.Tag{
		{Name: "import_yaml", Kind: syntax.ImportTag, Filter: "load_yaml"},
		{Name: "import_json", Kind: syntax.ImportTag, Filter: "load_json"},
		{Name: "import_text", Kind: syntax.ImportTag, Filter: "load_text"},
		{Name: "load_yaml", Kind: syntax.CaptureTag, End: "endload", Filter: "load_yaml"},
		{Name: "load_json", Kind: syntax.CaptureTag, End: "endload", Filter: "load_json"},
		{Name: "load_text", Kind: syntax.CaptureTag, End: "endload", Filter: "load_text"},
		{Name: "profile", Kind: syntax.LabelTag, End: "endprofile"},
	}
}

// saltFilters adds the filters behind the tags to all the others.
var saltFilters = sync.OnceValue(func() map[string]jinja.Function {
	all := filters.Filters()
	all["load_yaml"], all["load_json"], all["load_text"] = loader("yaml", saltyaml.Load), loader("json", serialize.LoadJSON), loadText
	return all
})

func loadText(c *jinja.Call) (value.Value, error) {
	var subject value.Value
	err := c.Unpack("value", &subject)
	if out, ok := jinja.Rendered(subject); ok {
		return out.Text, err
	}
	return subject, err
}

// loaded keeps a job's parsed imports, as each SLS file of a formula imports the same ones.
type loaded struct{ values sync.Map }

type loadedKey struct {
	format, file, text string
	line               int
}

// loader makes a filter that parses text. Its results share nothing, with one another or
// through aliases, as formulas change what they import.
func loader(format string, parse parser) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		var subject value.Value
		if err := c.Unpack("value", &subject); err != nil {
			return nil, err
		}
		out, fromTemplate := jinja.Rendered(subject)
		if !fromTemplate {
			out.Map = fixedPlace(c.Pos())
			if data, isBytes := subject.(value.Bytes); isBytes {
				out.Text = string(data)
			} else if err := c.Unpack("value", &out.Text); err != nil {
				return nil, err
			}
		}
		start := out.Map.Locate(1, 1)
		key := loadedKey{format: format, text: out.Text, line: start.Line}
		if start.File != nil {
			key.file = start.File.Name
		}
		s := filters.ScopeOf(c)
		cache := &memo.Of[loaded](s.Memo).values
		v, known := cache.Load(key)
		if !known {
			var err error
			if v, err = parse(out.Text, out.Map); err != nil {
				return nil, diag.From(err)[0]
			}
			cache.Store(key, v)
		}
		return OpenSecrets(c.Context(), s, out.Text, value.Copy(v), false)
	}
}

// fixedPlace stands for text that a template computed: all of it comes from the filter's own line.
type fixedPlace diag.Pos

func (p fixedPlace) Locate(_, _ int) diag.Pos { return diag.Pos(p) }
