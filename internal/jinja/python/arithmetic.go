package python

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

var (
	errZeroDivision = errors.New("division by zero")
	errOverflow     = errors.New("the number is too large for a float")
)

func unsupported(operator string, a, b value.Value) error {
	return fmt.Errorf("unsupported operand types for %s: '%s' and '%s'", operator, value.TypeName(a), value.TypeName(b))
}

// An arithmetic is one operator on each kind of number. small declines if its result does not fit.
type arithmetic struct {
	symbol  string
	divides bool
	small   func(a, b int) (int, bool)
	large   func(a, b *big.Int) (value.Value, error)
	float   func(a, b float64) (value.Value, error)
}

func (op arithmetic) apply(a, b value.Value) (value.Value, error) {
	if x, ok := Int(a); ok && op.small != nil {
		if y, ok := Int(b); ok && (y != 0 || !op.divides) {
			if result, fits := op.small(x, y); fits {
				return result, nil
			}
		}
	}
	switch {
	case !IsNumber(a) || !IsNumber(b):
		return nil, unsupported(op.symbol, a, b)
	case op.divides && !value.Truthy(b):
		return nil, errZeroDivision
	}
	if x, y := bigInt(a), bigInt(b); x != nil && y != nil {
		return op.large(x, y)
	}
	x, fitsX := Float(a)
	y, fitsY := Float(b)
	if !fitsX || !fitsY {
		return nil, errOverflow
	}
	return op.float(x, y)
}

func bounded(n *big.Int) (value.Value, error) {
	if n.BitLen() > MaxIntBits {
		return nil, ErrIntTooLarge
	}
	return value.FromBig(n), nil
}

// Add is a + b.
func Add(a, b value.Value) (value.Value, error) {
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			return x + y, CheckGrowth(len(x), 1, len(y))
		}
	case value.Bytes:
		if y, ok := b.(value.Bytes); ok {
			return x + y, CheckGrowth(len(x), 1, len(y))
		}
	case *value.List:
		if y, ok := b.(*value.List); ok {
			return value.NewList(slices.Concat(x.Items, y.Items)...), CheckItems(x.Len() + y.Len())
		}
	case value.Tuple:
		if y, ok := b.(value.Tuple); ok {
			return slices.Concat(x, y), CheckItems(len(x) + len(y))
		}
	}
	return arithmetic{
		symbol: "+",
		small:  func(a, b int) (int, bool) { return a + b, (a+b > a) == (b > 0) },
		large:  func(a, b *big.Int) (value.Value, error) { return bounded(new(big.Int).Add(a, b)) },
		float:  func(a, b float64) (value.Value, error) { return a + b, nil },
	}.apply(a, b)
}

// CheckItems refuses a sequence longer than MaxItems.
func CheckItems(count int) error {
	if count > MaxItems {
		return ErrTooMany
	}
	return nil
}

// Subtract is a - b.
func Subtract(a, b value.Value) (value.Value, error) {
	return arithmetic{
		symbol: "-",
		small:  func(a, b int) (int, bool) { return a - b, (a-b < a) == (b > 0) },
		large:  func(a, b *big.Int) (value.Value, error) { return bounded(new(big.Int).Sub(a, b)) },
		float:  func(a, b float64) (value.Value, error) { return a - b, nil },
	}.apply(a, b)
}

// Multiply is a * b.
func Multiply(a, b value.Value) (value.Value, error) {
	if count, ok := Int(b); ok && !IsNumber(a) {
		return repeat(a, count)
	}
	if count, ok := Int(a); ok && !IsNumber(b) {
		return repeat(b, count)
	}
	return arithmetic{
		symbol: "*",
		small:  func(a, b int) (int, bool) { return a * b, a == int(int32(a)) && b == int(int32(b)) },
		large:  func(a, b *big.Int) (value.Value, error) { return bounded(new(big.Int).Mul(a, b)) },
		float:  func(a, b float64) (value.Value, error) { return a * b, nil },
	}.apply(a, b)
}

// Repeat is text * count.
func Repeat(text string, count int) (string, error) {
	if err := CheckGrowth(0, count, len(text)); err != nil {
		return "", err
	}
	return strings.Repeat(text, max(count, 0)), nil
}

func repeat(v value.Value, count int) (value.Value, error) {
	switch v := v.(type) {
	case string:
		return Repeat(v, count)
	case value.Bytes:
		text, err := Repeat(string(v), count)
		return value.Bytes(text), err
	}
	items, ok := value.Sequence(v)
	switch {
	case !ok:
		return nil, unsupported("*", v, count)
	case len(items) == 0 || count < 0:
		count = 0
	case count > MaxItems/len(items):
		return nil, ErrTooMany
	}
	return like(v, slices.Repeat(items, count)), nil
}

// like makes a list or tuple, as model is.
func like(model value.Value, items []value.Value) value.Value {
	if _, ok := model.(value.Tuple); ok {
		return value.Tuple(items)
	}
	return value.NewList(items...)
}

// Divide is a / b.
func Divide(a, b value.Value) (value.Value, error) {
	return arithmetic{
		symbol: "/", divides: true,
		large: func(a, b *big.Int) (value.Value, error) {
			if a.BitLen() <= 53 && b.BitLen() <= 53 {
				return float64(a.Int64()) / float64(b.Int64()), nil
			}
			quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
			return finite(quotient)
		},
		float: func(a, b float64) (value.Value, error) { return a / b, nil },
	}.apply(a, b)
}

func finite(f float64) (value.Value, error) {
	if math.IsInf(f, 0) {
		return nil, errOverflow
	}
	return f, nil
}

// FloorDivide is a // b.
func FloorDivide(a, b value.Value) (value.Value, error) {
	return arithmetic{
		symbol: "//", divides: true,
		small: func(a, b int) (int, bool) { return a / b, a >= 0 && b > 0 },
		large: func(a, b *big.Int) (value.Value, error) {
			quotient := new(big.Int).Sub(a, bigModulo(a, b))
			return value.FromBig(quotient.Quo(quotient, b)), nil
		},
		float: func(a, b float64) (value.Value, error) {
			quotient := math.Round((a - math.Mod(a, b)) / b)
			if math.Mod(a, b) != floatModulo(a, b) {
				quotient--
			}
			return math.Copysign(quotient, a/b), nil
		},
	}.apply(a, b)
}

// Modulo is a % b, which formats if a is a string.
func Modulo(a, b value.Value) (value.Value, error) {
	if format, ok := a.(string); ok {
		return Percent(format, b)
	}
	return arithmetic{
		symbol: "%", divides: true,
		small: func(a, b int) (int, bool) { return a % b, a >= 0 && b > 0 },
		large: func(a, b *big.Int) (value.Value, error) { return value.FromBig(bigModulo(a, b)), nil },
		float: func(a, b float64) (value.Value, error) { return floatModulo(a, b), nil },
	}.apply(a, b)
}

// In Python a remainder has the sign of the divisor.
func bigModulo(a, b *big.Int) *big.Int {
	rest := new(big.Int).Rem(a, b)
	if rest.Sign() == -b.Sign() {
		rest.Add(rest, b)
	}
	return rest
}

func floatModulo(a, b float64) float64 {
	rest := math.Mod(a, b)
	if rest != 0 && (rest < 0) != (b < 0) {
		rest += b
	}
	return math.Copysign(rest, b)
}

// Power is a ** b.
func Power(a, b value.Value) (value.Value, error) {
	return arithmetic{symbol: "**", large: intPower, float: floatPower}.apply(a, b)
}

func intPower(a, b *big.Int) (value.Value, error) {
	switch {
	case b.Sign() < 0:
		x, _ := a.Float64()
		y, _ := b.Float64()
		return floatPower(x, y)
	case a.BitLen() > 1 && (b.BitLen() > 30 || b.Int64()*int64(a.BitLen()-1) > MaxIntBits):
		return nil, ErrIntTooLarge
	}
	return bounded(new(big.Int).Exp(a, b, nil))
}

func floatPower(a, b float64) (value.Value, error) {
	result := math.Pow(a, b)
	switch {
	case math.IsInf(a, 0) || math.IsInf(b, 0) || math.IsNaN(a) || math.IsNaN(b):
		return result, nil
	case a == 0 && b < 0:
		return nil, errZeroDivision
	case math.IsNaN(result):
		return nil, errors.New("a negative number has no real fractional power")
	case a != 0 && b == math.Trunc(b) && math.Abs(b) <= 1100:
		// math.Pow can be off in the last digit, where C's pow is not: 10 ** -5 must print as 1e-05.
		exact := new(big.Float).SetPrec(256).SetInt64(1)
		for base, n := new(big.Float).SetPrec(256).SetFloat64(a), int(math.Abs(b)); n > 0; n >>= 1 {
			if n&1 == 1 {
				exact.Mul(exact, base)
			}
			base.Mul(base, base)
		}
		if b < 0 {
			exact.Quo(big.NewFloat(1), exact)
		}
		result, _ = exact.Float64()
	}
	return finite(result)
}

// Negate is -v.
func Negate(v value.Value) (value.Value, error) {
	if !IsNumber(v) {
		return nil, fmt.Errorf("a '%s' value has no sign", value.TypeName(v))
	}
	return Multiply(v, -1)
}
