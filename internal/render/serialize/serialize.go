// Package serialize writes and reads values in the formats of Salt's serializers.
package serialize

import (
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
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
	if err := checkUsable(v, 0); err != nil {
		return "", err
	}
	return f.dump(v)
}

// checkUsable finds an object that has no value to write, such as a template's undefined variable.
func checkUsable(v value.Value, depth int) error {
	if depth > value.MaxDepth {
		return value.ErrTooDeep
	}
	if object, ok := v.(interface{ Err() error }); ok {
		return object.Err()
	}
	m, _ := v.(*value.Map)
	for _, inner := range m.All() {
		if err := checkUsable(inner, depth+1); err != nil {
			return err
		}
	}
	items, _ := value.Sequence(v)
	for _, item := range items {
		if err := checkUsable(item, depth+1); err != nil {
			return err
		}
	}
	return nil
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
