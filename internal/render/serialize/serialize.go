// Package serialize writes and reads values in the formats of Salt's serializers.
package serialize

import (
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/args"
	"github.com/natron-cm/natron/internal/value"
)

// A format is a struct of its options (package args) that can write values, and perhaps read them.
type (
	dumper interface {
		dump(v value.Value) (string, error)
	}
	loader interface {
		load(text string) (value.Value, error)
	}
)

func lookup(format string) (dumper, error) {
	switch strings.ToLower(format) {
	case "yaml":
		return &yamlFormat{}, nil
	case "json":
		return &jsonFormat{}, nil
	case "toml":
		return &tomlFormat{}, nil
	case "configparser":
		return &iniFormat{}, nil
	case "python":
		return &pythonFormat{}, nil
	case "msgpack":
		return &msgpackFormat{}, nil
	case "keyvalue":
		return &keyValueFormat{}, nil
	}
	return nil, fmt.Errorf("serializer %q is not one of yaml, json, toml, configparser, python, msgpack and keyvalue", format)
}

func configure(format string, options *value.Map) (dumper, error) {
	f, err := lookup(format)
	if err != nil {
		return nil, err
	}
	if err := args.Bind(f, nil, options); err != nil {
		return nil, fmt.Errorf("options of the %s serializer: %w", format, err)
	}
	return f, nil
}

// Dump writes v in a format, with that serializer's options. As in Salt, only toml and
// configparser end with a newline.
func Dump(format string, v value.Value, options *value.Map) (string, error) {
	f, err := configure(format, options)
	if err != nil {
		return "", err
	}
	return f.dump(v)
}

// Load reads text in a format, with that serializer's options.
func Load(format, text string, options *value.Map) (value.Value, error) {
	f, err := configure(format, options)
	if err != nil {
		return nil, err
	}
	reader, ok := f.(loader)
	if !ok {
		return nil, fmt.Errorf("the %s serializer can only write", format)
	}
	return reader.load(text)
}

func mapping(format string, v value.Value) (*value.Map, error) {
	m, ok := v.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("%s can only hold a mapping here, not %s", format, value.TypeName(v))
	}
	return m, nil
}
