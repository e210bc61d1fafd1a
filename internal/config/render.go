package config

import (
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// Render holds the settings of templates and renderers.
type Render struct {
	Renderer          string       `arg:"renderer" default:"jinja|yaml"` // The pipeline for an SLS file with no #! line.
	RendererBlacklist []string     `arg:"renderer_blacklist"`            // Renderers that no pipeline may use.
	RendererWhitelist []string     `arg:"renderer_whitelist"`            // If set, the only renderers that a pipeline may use.
	JinjaEnv          JinjaOptions `arg:"jinja_env"`                     // Jinja's options, such as trim_blocks, for file templates and top files.
	JinjaSLSEnv       JinjaOptions `arg:"jinja_sls_env"`                 // Jinja's options for state and pillar files.
	JinjaTrimBlocks   bool         `arg:"jinja_trim_blocks"`             // Turns on trim_blocks for every template.
	JinjaLstripBlocks bool         `arg:"jinja_lstrip_blocks"`           // Turns on lstrip_blocks for every template.
	AllowUndefined    bool         `arg:"allow_undefined"`               // An undefined variable is empty, and not an error.
}

// JinjaOptions is a setting such as jinja_env.
type JinjaOptions syntax.Options

// DecodeArg implements args.Decoder. As in Salt, the keys may be in capitals.
func (o *JinjaOptions) DecodeArg(v value.Value, _ string) error {
	given, ok := v.(*value.Map)
	if !ok {
		return fmt.Errorf("expected a mapping of Jinja's options, not %s", value.TypeName(v))
	}
	options := value.NewMap(given.Len())
	for _, e := range given.Entries() {
		e.Key = strings.ToLower(value.Str(e.Key))
		options.Put(e)
	}
	return args.Bind(o, nil, options)
}
