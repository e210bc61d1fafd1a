package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

func valueFilters() map[string]builtin {
	size := unary(func(v value.Value) (value.Value, error) { return length(v) })
	return map[string]builtin{
		"default": orDefault, "d": orDefault, "length": size, "count": size, "attr": attributeOnly,
		"abs": unary(absolute), "int": toInt, "float": toFloat, "round": round, "filesizeformat": fileSize,
		"pprint": unary(func(v value.Value) (value.Value, error) { return python.Pretty(v) }), "tojson": toJSON,
	}
}

func orDefault(c *Call) (value.Value, error) {
	var v value.Value
	fallback, ifFalse := value.Value(""), false
	err := c.Unpack("value", &v, "default_value?", &fallback, "boolean?", &ifFalse)
	if isUndefined(v) || ifFalse && !value.Truthy(v) {
		return fallback, err
	}
	return v, err
}

func attributeOnly(c *Call) (value.Value, error) {
	var of value.Value
	var name string
	if err := c.Unpack("obj", &of, "name", &name); err != nil {
		return nil, err
	}
	v, found, err := c.frame.findAttribute(c.node, of, name)
	if !found {
		v = c.frame.missing(c.node, of, name)
	}
	return v, err
}

func absolute(v value.Value) (value.Value, error) {
	if f, ok := v.(float64); ok {
		return math.Abs(f), nil
	}
	negated, err := python.Negate(v)
	if order, _ := value.Compare(negated, 0); order < 0 {
		return python.Negate(negated)
	}
	return negated, err
}

// numberText returns what int and float read a number from.
func numberText(v value.Value) (string, bool) {
	text, ok := recast[value.Bytes, string](bare(v), false).(string)
	return text, ok
}

func toInt(c *Call) (value.Value, error) {
	var v value.Value
	fallback, base := value.Value(0), 10
	if err := cmp.Or(c.Unpack("value", &v, "default?", &fallback, "base?", &base), defined(v)); err != nil {
		return nil, err
	}
	if text, ok := numberText(v); ok {
		if whole, ok := python.ParseInt(text, base); ok {
			return whole, nil
		}
		if number, ok := python.ParseFloat(text); ok {
			v = number
		}
	}
	if whole, ok := python.Truncate(v); ok {
		return whole, nil
	}
	return fallback, nil
}

func floatOf(v value.Value) (float64, bool) {
	if text, ok := numberText(v); ok {
		return python.ParseFloat(text)
	}
	return python.Float(v)
}

func toFloat(c *Call) (value.Value, error) {
	var v value.Value
	fallback := value.Value(0.0)
	err := cmp.Or(c.Unpack("value", &v, "default?", &fallback), defined(v))
	if number, ok := floatOf(v); ok {
		return number, err
	}
	return fallback, err
}

func round(c *Call) (value.Value, error) {
	number, precision, method := 0.0, 0, "common"
	if err := c.Unpack("value", &number, "precision?", &precision, "method?", &method); err != nil {
		return nil, err
	}
	toWhole := math.Floor
	switch method {
	case "common":
		return python.Round(c.Args[0], precision), nil
	case "ceil":
		toWhole = math.Ceil
	case "floor":
	default:
		return nil, errors.New("round's method must be common, ceil or floor")
	}
	scale := math.Pow10(precision)
	return python.Divide(toWhole(number*scale)+0, scale) // Adding 0 drops the sign of a zero, as an int has none.
}

func fileSize(c *Call) (value.Value, error) {
	var v value.Value
	var inBinary bool
	if err := c.Unpack("value", &v, "binary?", &inBinary); err != nil {
		return nil, err
	}
	size, ok := floatOf(v)
	base, units := 1000.0, "kB MB GB TB PB EB ZB YB"
	if inBinary {
		base, units = 1024, "KiB MiB GiB TiB PiB EiB ZiB YiB"
	}
	switch {
	case !ok:
		return nil, fmt.Errorf("filesizeformat needs a number, and this %s is not one", value.TypeName(v))
	case size == 1:
		return "1 Byte", nil
	case size < base:
		return python.Percent("%d Bytes", size)
	}
	unit, limit := "", base
	for _, unit = range strings.Fields(units) {
		if limit *= base; size < limit {
			break
		}
	}
	return python.Percent("%.1f %s", value.Tuple{base * size / limit, unit})
}

// toJSON writes JSON that is safe inside HTML.
func toJSON(c *Call) (value.Value, error) {
	var v, indent value.Value
	err := c.Unpack("value", &v, "indent?", &indent)
	if err == nil {
		v, err = storable(v)
	}
	if err = cmp.Or(err, defined(v), c.frame.walkable(v)); err != nil {
		return nil, err
	}
	options := value.JSONOptions{SortKeys: true, ASCII: true}
	if indent != nil {
		text, err := indentOf(indent)
		items, _ := python.Measure(v)
		if err = cmp.Or(err, python.CheckGrowth(0, items, len(text))); err != nil {
			return nil, err
		}
		options.Indent = &text
	}
	if err := usableWithin(v, true); err != nil {
		return nil, err
	}
	data, err := value.AppendJSON(nil, v, options)
	return markup(strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(string(data))), err
}
