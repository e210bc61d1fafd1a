package filters

import (
	"fmt"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/render/serialize"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

func formatFilters() table {
	return table{
		"yaml":                    toYAML,
		"dict_to_sls_yaml_params": toStateArguments,
		"yaml_encode":             unary(saltyaml.Encode),
		"yaml_dquote":             total(func(v value.Value) string { return saltyaml.DoubleQuote(value.Str(v)) }),
		"yaml_squote":             total(func(v value.Value) string { return saltyaml.SingleQuote(value.Str(v)) }),
		"json":                    toJSON,
		"tojson":                  toScriptSafeJSON,
		"python":                  unary(serialize.Pretty),
		"xml":                     unary(toXML),
	}
}

func toYAML(c *jinja.Call) (value.Value, error) {
	var v, flowStyle value.Value = nil, true
	if err := c.Unpack("value", &v, "flow_style?", &flowStyle); err != nil {
		return nil, err
	}
	return formatYAML(v, flowStyle)
}

func toStateArguments(c *jinja.Call) (value.Value, error) {
	var arguments *value.Map
	var flowStyle value.Value = false
	if err := c.Unpack("value", &arguments, "flow_style?", &flowStyle); err != nil {
		return nil, err
	}
	list := value.NewList()
	for name, v := range arguments.All() {
		list.Append(value.MapOf(name, v))
	}
	return formatYAML(list, flowStyle)
}

func formatYAML(v, flowStyle value.Value) (string, error) {
	style := saltyaml.Style{Unicode: true, KeepOrdered: true, IsNull: isUndefined}
	if flowStyle != nil {
		style.Layout = saltyaml.LayoutOf(new(value.Truthy(flowStyle)))
	}
	text, err := saltyaml.Dump(v, style)
	return strings.TrimSuffix(strings.TrimSpace(text), "\n..."), err
}

func isUndefined(v value.Value) bool {
	_, undefined := v.(*jinja.Undefined)
	return undefined
}

func toJSON(c *jinja.Call) (value.Value, error) {
	var v, sortKeys, indent value.Value = nil, true, nil
	if err := c.Unpack("value", &v, "sort_keys?", &sortKeys, "indent?", &indent); err != nil {
		return nil, err
	}
	return serialize.Dump("json", v, value.MapOf("sort_keys", value.Truthy(sortKeys), "indent", indent))
}

var scriptEscaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)
})

// toScriptSafeJSON is Salt's tojson, which unlike Jinja's keeps the order of keys.
func toScriptSafeJSON(c *jinja.Call) (value.Value, error) {
	options := value.MapOf("ensure_ascii", true)
	switch len(c.Args) {
	case 1:
	case 2:
		options.Set("indent", c.Args[1])
	default:
		return nil, fmt.Errorf("takes only indent by position, but got %d arguments", len(c.Args)-1)
	}
	options.Update(c.Named)
	text, err := serialize.Dump("json", c.Args[0], options)
	return scriptEscaper().Replace(text), err
}

func textOrBytes(v value.Value) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case value.Bytes:
		return string(v), nil
	}
	return "", fmt.Errorf("expected text, not %s", value.TypeName(v))
}
