package filters

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/render/serialize"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

func textFilters() table {
	return table{
		"skip":                      total(func(value.Value) string { return "" }),
		"quote":                     total(shellQuote),
		"regex_escape":              total(pyre.Escape),
		"regex_search":              regexGroups((*pyre.Regexp).Search),
		"regex_match":               regexGroups((*pyre.Regexp).Match),
		"regex_replace":             regexReplace,
		"to_bool":                   total(toBool),
		"to_num":                    unary(toNumber),
		"str_to_num":                unary(toNumber),
		"to_bytes":                  toBytes,
		"is_hex":                    total(isHex),
		"contains_whitespace":       total(func(text string) bool { return strings.ContainsFunc(text, unicode.IsSpace) }),
		"human_to_bytes":            humanToBytes,
		"check_whitelist_blacklist": checkLists,
		"to_snake_case":             total(snakeCase),
		"to_camelcase":              binary("uppercamel?", camelCase),
		"path_join":                 joinPaths,
	}
}

func shellQuote(v value.Value) string {
	if v == nil {
		return "''"
	}
	return serialize.ShellQuote(value.Str(v))
}

// unpackRegex binds the text and the pattern, then further arguments, then the flags.
func unpackRegex(c *jinja.Call, further ...any) (re *pyre.Regexp, text string, err error) {
	var pattern string
	var ignoreCase, multiline bool
	if err := c.Unpack(slices.Concat([]any{"txt", &text, "rgx", &pattern}, further,
		[]any{"ignorecase?", &ignoreCase, "multiline?", &multiline})...); err != nil {
		return nil, "", err
	}
	var flags pyre.Flags
	if ignoreCase {
		flags |= pyre.IgnoreCase
	}
	if multiline {
		flags |= pyre.Multiline
	}
	re, err = pyre.Compile(pattern, flags)
	return re, text, err
}

func regexGroups(find func(*pyre.Regexp, string) (*pyre.Match, error)) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		re, text, err := unpackRegex(c)
		if err != nil {
			return nil, err
		}
		match, err := find(re, text)
		if match == nil {
			return nil, err
		}
		return match.Groups(), nil
	}
}

func matches(c *jinja.Call) (value.Value, error) {
	groups, err := regexGroups((*pyre.Regexp).Match)(c)
	return groups != nil, err
}

func regexReplace(c *jinja.Call) (value.Value, error) {
	var replacement string
	re, text, err := unpackRegex(c, "val", &replacement)
	if err != nil {
		return nil, err
	}
	text, _, err = re.Sub(replacement, text, 0)
	return text, err
}

func toBool(v value.Value) bool {
	switch v := v.(type) {
	case string:
		return slices.Contains([]string{"yes", "1", "true"}, strings.ToLower(v))
	case int:
		return v > 0
	case *big.Int:
		return v.Sign() > 0
	case bool, *value.List, *value.Map, *jinja.Set:
		return value.Truthy(v)
	}
	return false
}

// toNumber leaves text that is no number as it is.
func toNumber(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case string:
		return parseNumber(v), nil
	case float64:
		return truncate(v)
	case int, *big.Int:
		return v, nil
	case bool:
		if v {
			return 1, nil
		}
		return 0, nil
	}
	return nil, fmt.Errorf("expected text or a number, not %s", value.TypeName(v))
}

func parseNumber(text string) value.Value {
	const longest = 4300 // As in Python: conversion takes quadratic time.
	digits := strings.TrimSpace(text)
	if len(digits) > longest || strings.ContainsAny(digits, "xX") {
		return text
	}
	if n, ok := new(big.Int).SetString(digits, 10); ok {
		return value.FromBig(n)
	}
	if f, err := strconv.ParseFloat(digits, 64); err == nil {
		return f
	}
	return text
}

func truncate(f float64) (value.Value, error) {
	whole, ok := python.Truncate(f)
	if !ok {
		return nil, fmt.Errorf("%s is not a whole number", value.FormatFloat(f))
	}
	return whole, nil
}

func toBytes(c *jinja.Call) (value.Value, error) {
	var subject value.Value
	encoding := "utf-8"
	if err := c.Unpack("s", &subject, "encoding?", &encoding); err != nil {
		return nil, err
	}
	if !strings.EqualFold(strings.ReplaceAll(encoding, "-", ""), "utf8") {
		return nil, fmt.Errorf("only utf-8 is implemented here, not %s", encoding)
	}
	text, err := textOrBytes(subject)
	return value.Bytes(text), err
}

func isHex(v value.Value) bool {
	text, _ := v.(string)
	digits := strings.TrimPrefix(strings.TrimLeft(strings.ToLower(strings.TrimSpace(text)), "+-"), "0x")
	return digits != "" && strings.Trim(digits, "0123456789abcdef") == ""
}

// humanToBytes reads a size such as 1.5G. As in Salt, one that it cannot read is 0.
func humanToBytes(c *jinja.Call) (value.Value, error) {
	var size value.Value
	var metric bool
	defaultUnit := "B"
	if err := c.Unpack("size", &size, "default_unit?", &defaultUnit, "handle_metric?", &metric); err != nil {
		return nil, err
	}
	text := strings.TrimSpace(value.Str(size))
	unit := strings.TrimLeft(text, "0123456789.")
	amount, ok := new(big.Rat).SetString(strings.TrimSuffix(text, unit))
	unit = strings.ToLower(cmp.Or(strings.TrimSpace(unit), defaultUnit, "b"))
	power := strings.IndexByte("bkmgtpezy", unit[0])
	if suffix := unit[1:]; !ok || power < 0 || suffix != "" && (power == 0 || suffix != "b" && suffix != "ib") {
		return 0, nil
	}
	base := big.NewRat(1024, 1)
	if metric && unit[1:] == "b" {
		base.SetInt64(1000)
	}
	for range power {
		amount.Mul(amount, base)
	}
	return value.FromBig(new(big.Int).Quo(amount.Num(), amount.Denom())), nil
}

func checkLists(c *jinja.Call) (value.Value, error) {
	var subject, allowed, denied value.Value
	if err := c.Unpack("value", &subject, "whitelist?", &allowed, "blacklist?", &denied); err != nil {
		return nil, err
	}
	isAllowed, allowedErr := matchesAny(value.Str(subject), allowed)
	isDenied, deniedErr := matchesAny(value.Str(subject), denied)
	return (isAllowed || !value.Truthy(allowed)) && !isDenied, errors.Join(allowedErr, deniedErr)
}

// matchesAny tries each pattern as a glob, and as a regular expression if it is one.
func matchesAny(text string, patterns value.Value) (bool, error) {
	if !value.Truthy(patterns) {
		return false, nil
	}
	items, err := jinja.Iterate(asSequence(patterns))
	for _, item := range items {
		pattern := value.Str(item)
		if glob.Match(pattern, text) {
			return true, nil
		}
		if re, invalid := pyre.Compile(pattern, 0); invalid == nil {
			if match, err := re.FullMatch(text); match != nil || err != nil {
				return match != nil, err
			}
		}
	}
	return false, err
}

func snakeCase(text string) string {
	var out strings.Builder
	letters := []rune(text)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

func camelCase(text string, upperFirst bool) (string, error) {
	words := strings.Split(text, "_")
	for i, word := range words {
		if letters := []rune(strings.ToLower(word)); word != "" && (i > 0 || upperFirst) {
			words[i] = string(unicode.ToTitle(letters[0])) + string(letters[1:])
		}
	}
	return strings.Join(words, ""), nil
}

// joinPaths differs from Python's join, as Salt's does: an absolute part does not restart the path.
func joinPaths(c *jinja.Call) (value.Value, error) {
	join := filepath.Join
	for name, v := range c.Named.All() {
		if name != "use_posixpath" {
			return nil, fmt.Errorf("unknown argument %s", value.Repr(name))
		}
		if value.Truthy(v) {
			join = path.Join
		}
	}
	parts := make([]string, len(c.Args))
	for i, argument := range c.Args {
		part, err := textOrBytes(argument)
		if err != nil {
			return nil, err
		}
		parts[i] = cmp.Or(part, ".")
	}
	return join(parts...), nil
}
