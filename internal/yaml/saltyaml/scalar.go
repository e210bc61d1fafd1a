package saltyaml

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

const (
	decimalDigits = "0123456789"
	// Longer runs of digits stay text: converting them takes quadratic time. Python refuses them.
	maxDigits = 4300
)

// Resolve gives the value of an unquoted scalar.
func Resolve(text string) value.Value {
	if v, ok := resolve(text); ok {
		return v
	}
	return text
}

// resolve reports false for a string.
func resolve(text string) (value.Value, bool) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil, true
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true, true
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false, true
	}
	if c := text[0]; c > '9' || c < '+' || c == '/' {
		return nil, false
	}
	if n, ok := resolveInt(text); ok {
		return n, true
	}
	return resolveFloat(text)
}

func isTyped(v value.Value) bool {
	switch v.(type) {
	case bool, int, float64, *big.Int:
		return true
	}
	return false
}

func only(text, characters string) bool { return strings.Trim(text, characters) == "" }

// isNumeral matches [0-9][0-9_]*.
func isNumeral(text string) bool {
	return text != "" && text[0] != '_' && only(text, decimalDigits+"_")
}

func cutSign(text string) (sign, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[:1], text[1:]
	}
	return "", text
}

func resolveInt(text string) (value.Value, bool) {
	sign, digits := cutSign(text)
	base := 10
	switch {
	case len(digits) > maxDigits:
		return nil, false
	case strings.HasPrefix(digits, "0b"):
		base, digits = 2, digits[2:]
	case strings.HasPrefix(digits, "0x"):
		base, digits = 16, digits[2:]
	case strings.HasPrefix(digits, "0"):
		if !only(digits, "01234567_") {
			return nil, false
		}
		// Salt strips leading zeros, so that 0644 is 644. It misses a number with a sign.
		if sign != "" {
			base = 8
		}
	case strings.Contains(digits, ":"):
		n, ok := sexagesimal(digits)
		if !ok {
			return nil, false
		}
		digits = n.String()
	case !isNumeral(digits):
		return nil, false
	}
	if strings.ContainsAny(digits, "+-") {
		return nil, false
	}
	digits = sign + strings.ReplaceAll(digits, "_", "")
	if n, err := strconv.ParseInt(digits, base, 0); err == nil {
		return int(n), true
	}
	n, ok := new(big.Int).SetString(digits, base)
	return n, ok
}

// sexagesimal reads a number in base 60, such as 22:22.
func sexagesimal(text string) (*big.Int, bool) {
	parts := strings.Split(text, ":")
	if !isNumeral(parts[0]) {
		return nil, false
	}
	n, _ := new(big.Int).SetString(strings.ReplaceAll(parts[0], "_", ""), 10)
	for _, part := range parts[1:] {
		digit, err := strconv.ParseUint(part, 10, 8)
		if err != nil || len(part) > 2 || digit > 59 {
			return nil, false
		}
		n.Mul(n, big.NewInt(60)).Add(n, big.NewInt(int64(digit)))
	}
	return n, true
}

func resolveFloat(text string) (value.Value, bool) {
	sign, rest := cutSign(text)
	switch rest {
	case ".inf", ".Inf", ".INF":
		if sign == "-" {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	case ".nan", ".NaN", ".NAN":
		return math.NaN(), sign == ""
	}
	whole, fraction, found := strings.Cut(rest, ".")
	if !found || len(whole) > maxDigits {
		return nil, false
	}
	exponent := ""
	if i := strings.IndexAny(fraction, "eE"); i >= 0 {
		fraction, exponent = fraction[:i], fraction[i:]
		if expSign, digits := cutSign(exponent[1:]); expSign == "" || digits == "" || !only(digits, decimalDigits) {
			return nil, false
		}
	}
	switch {
	case !only(fraction, decimalDigits+"_"):
		return nil, false
	case whole == "" && sign == "" && isNumeral(fraction), isNumeral(whole):
	default:
		n, ok := sexagesimal(whole)
		if !ok || exponent != "" {
			return nil, false
		}
		whole = n.String()
	}
	// The only error left is overflow, which gives infinity here as in Python.
	f, _ := strconv.ParseFloat(strings.ReplaceAll(sign+whole+"."+fraction+exponent, "_", ""), 64)
	return f, true
}

// applyTag converts a value that has an explicit tag. A scalar comes as its text.
func applyTag(tag string, v value.Value) (value.Value, error) {
	if converted, handled, err := applySecretTag(tag, v); handled {
		return converted, err
	}
	switch v := v.(type) {
	case string:
		if converted, ok := tagScalar(tag, v); ok {
			return converted, nil
		}
	case *value.Map:
		switch tag {
		case "!!map", "!!omap":
			return v, nil
		case "!!set":
			keys := value.NewList()
			for key := range v.All() {
				keys.Append(key)
			}
			return keys, nil
		}
	case *value.List:
		if tag == "!!seq" {
			return v, nil
		}
		if pairs, ok := tagPairs(v); ok && (tag == "!!pairs" || tag == "!!omap") {
			return pairs, nil
		}
	}
	return nil, fmt.Errorf("the YAML tag %s is unknown, or does not fit this value; quote a value that starts with !", tag)
}

func tagScalar(tag, text string) (value.Value, bool) {
	switch tag {
	case "!!str", "!!python/unicode", "!!timestamp":
		return text, true
	case "!!null":
		return nil, true
	case "!!bool":
		b, ok := Resolve(strings.ToLower(text)).(bool)
		return b, ok
	case "!!int":
		if n, err := strconv.Atoi(text); err == nil {
			return n, true
		}
		return resolveInt(text)
	case "!!float":
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return f, true
		}
		return resolveFloat(text)
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		return value.Bytes(data), err == nil
	}
	return nil, false
}

func tagPairs(list *value.List) (*value.List, bool) {
	pairs := slices.Clone(list.Items)
	for i, item := range pairs {
		m, _ := item.(*value.Map)
		if m.Len() != 1 {
			return nil, false
		}
		pairs[i] = value.Tuple{m.Entries()[0].Key, m.Entries()[0].Value}
	}
	return value.NewList(pairs...), true
}
