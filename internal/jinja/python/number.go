package python

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// Python refuses longer numbers too, as reading one takes quadratic time.
const maxDigits = 4300

// IsNumber reports whether v is a bool, an int or a float.
func IsNumber(v value.Value) bool {
	switch v.(type) {
	case int, float64, bool, *big.Int:
		return true
	}
	return false
}

// Int returns v if it is a bool or an int of the machine's size.
func Int(v value.Value) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// bigInt returns nil unless v is a bool or an int. The result must not be changed.
func bigInt(v value.Value) *big.Int {
	if small, ok := Int(v); ok {
		return big.NewInt(int64(small))
	}
	large, _ := v.(*big.Int)
	return large
}

// Float converts a number that fits a float.
func Float(v value.Value) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case *big.Int:
		f, _ := v.Float64()
		return f, !math.IsInf(f, 0)
	}
	small, ok := Int(v)
	return float64(small), ok
}

// Truncate is int(v) for a finite number.
func Truncate(v value.Value) (value.Value, bool) {
	if small, ok := Int(v); ok {
		return small, true
	}
	f, ok := v.(float64)
	switch {
	case !ok:
		return v, IsNumber(v)
	case math.IsNaN(f) || math.IsInf(f, 0):
		return nil, false
	}
	whole, _ := big.NewFloat(f).Int(nil)
	return value.FromBig(whole), true
}

func cutSign(text string) (sign, rest string) {
	if text = strings.TrimFunc(text, IsSpace); text != "" && (text[0] == '-' || text[0] == '+') {
		return text[:1], text[1:]
	}
	return "", text
}

// withoutUnderscores removes those that stand between two digits, and fails on any other.
func withoutUnderscores(text, notDigits string) (string, bool) {
	for i := range len(text) {
		if text[i] == '_' && (i == 0 || i == len(text)-1 || strings.ContainsAny(text[i-1:i]+text[i+1:i+2], notDigits)) {
			return "", false
		}
	}
	return strings.ReplaceAll(text, "_", ""), true
}

// ParseInt is int(text, base).
func ParseInt(text string, base int) (value.Value, bool) {
	sign, digits := cutSign(text)
	if len(digits) > 2 && digits[0] == '0' {
		if i := strings.IndexByte("box", digits[1]|0x20); i >= 0 && (base == 0 || base == [...]int{2, 8, 16}[i]) {
			base, digits = [...]int{2, 8, 16}[i], strings.TrimPrefix(digits[2:], "_")
		}
	}
	digits, ok := withoutUnderscores(digits, "_")
	if base == 0 {
		base, ok = 10, ok && (!strings.HasPrefix(digits, "0") || strings.Trim(digits, "0") == "")
	}
	if !ok || base < 2 || base > 36 || len(digits) > maxDigits || strings.ContainsAny(digits, "+-") {
		return nil, false
	}
	if small, err := strconv.ParseInt(sign+digits, base, 0); !errors.Is(err, strconv.ErrRange) {
		return int(small), err == nil
	}
	return new(big.Int).SetString(sign+digits, base)
}

// ParseFloat is float(text).
func ParseFloat(text string) (float64, bool) {
	sign, digits := cutSign(text)
	if strings.EqualFold(digits, "nan") {
		return math.NaN(), true
	}
	digits, ok := withoutUnderscores(digits, "_.eE+-")
	if !ok || strings.ContainsAny(digits, "xX") {
		return 0, false
	}
	f, err := strconv.ParseFloat(sign+digits, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// Round is round(v, digits) for a number: the exact value is rounded, and a tie goes to the even digit.
func Round(v value.Value, digits int) value.Value {
	f, isFloat := v.(float64)
	exact := new(big.Rat)
	if !isFloat {
		exact.SetInt(bigInt(v))
	} else if exact.SetFloat64(f) == nil {
		return f
	}
	places := int64(min(max(digits, -maxDigits), maxDigits))
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(max(places, -places)), nil))
	if places < 0 {
		scale.Inv(scale)
	}
	exact.Mul(exact, scale)
	whole, rest := new(big.Int).DivMod(exact.Num(), exact.Denom(), new(big.Int))
	if half := rest.Lsh(rest, 1).Cmp(exact.Denom()); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	if exact.Quo(exact.SetInt(whole), scale); !isFloat {
		return value.FromBig(exact.Num())
	}
	rounded, _ := exact.Float64()
	return math.Copysign(rounded, f)
}
