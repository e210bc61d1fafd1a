package render

import (
	"crypto/rand"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/value"
)

// exposure is what a job's templates have been given by other hosts.
type exposure struct {
	always bool
	reads  int // Of data that could be taken for YAML.
}

// Shield makes every SLS file of the job print strings as values, which are never read as YAML.
func Shield(s *call.Scope) { memo.Of[exposure](s.Memo).always = true }

// IsShielded reports whether Shield has been called.
func IsShielded(s *call.Scope) bool { return memo.Of[exposure](s.Memo).always }

// ShieldFrom shields the file that is being rendered, if data that another
// host sent holds text that could be taken for YAML. That file is rendered again.
func ShieldFrom(s *call.Scope, data value.Value) {
	risky := false
	mapLeaves(data, func(leaf value.Value) value.Value {
		switch leaf := leaf.(type) {
		case string:
			risky = risky || !isPlain(leaf)
		case value.Bytes:
			risky = risky || !isPlain(string(leaf))
		}
		return leaf
	}, 0)
	if risky {
		memo.Of[exposure](s.Memo).reads++
	}
}

// isPlain reports whether text stays within the scalar that it is printed in, as a name or an address does.
func isPlain(text string) bool {
	return !strings.HasSuffix(text, ":") && !strings.HasPrefix(text, "-") && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/:+=", r)
	})
}

// shield prints a token in place of each string, and puts the strings back once the output has been
// parsed. So a string cannot end a scalar, add a key or change its type, whatever it holds and
// however it is quoted. Only the template's own text and its serializing filters make structure.
type shield struct {
	mark    string // Opens each token. It is random, so no data can hold it.
	tokens  []token
	numbers map[token]int
	// printed holds the shielded form of each text that has structure. It goes by identity,
	// so data that merely equals such a text is not mistaken for it.
	printed map[identity]string
}

const tokenDigits = 7

// A token has two readings, as it may stand in serialized text that ends up within a longer string.
type token struct{ alone, within string }

type identity struct {
	start  *byte
	length int
}

func identityOf(text string) identity {
	return identity{unsafe.StringData(text), len(text)} //nolint:gosec // The pointer is only compared.
}

func newShield() *shield {
	return &shield{mark: "x" + rand.Text()[:14], numbers: map[token]int{}, printed: map[identity]string{}}
}

func (sh *shield) token(t token) string {
	number, known := sh.numbers[t]
	if !known {
		number = len(sh.tokens)
		sh.tokens, sh.numbers[t] = append(sh.tokens, t), number
	}
	return fmt.Sprintf("%s%0*d", sh.mark, tokenDigits, number)
}

// hide replaces the strings in v. escape gives a string as the text around it would have held it.
func (sh *shield) hide(v value.Value, escape func(string) string) value.Value {
	return mapLeaves(v, func(leaf value.Value) value.Value {
		switch leaf.(type) {
		case nil, bool, int, *big.Int, float64:
			return leaf
		}
		text := value.Str(leaf)
		return sh.token(token{text, escape(text)})
	}, 0)
}

// Print implements jinja.Shield.
func (sh *shield) Print(v value.Value, text string) string {
	if shielded, known := sh.printed[identityOf(text)]; known || text == "" {
		return shielded
	}
	switch v.(type) {
	case nil, bool, int, *big.Int, float64, *value.Map, *value.List, value.Tuple:
		return value.Str(sh.hide(v, func(text string) string { return unquoted(value.Repr(text)) }))
	}
	return sh.token(token{text, text})
}

// Capture implements jinja.Shield.
func (sh *shield) Capture(output string) string { return sh.remember(sh.restoreText(output), output) }

func (sh *shield) remember(text, shielded string) string {
	if text != "" {
		text = strings.Clone(text)
		sh.printed[identityOf(text)] = shielded
	}
	return text
}

// Filter implements jinja.Shield.
func (sh *shield) Filter(name string, subject value.Value, apply func(value.Value) (value.Value, error)) (value.Value, error) {
	result, err := apply(subject)
	if err != nil {
		return nil, err
	}
	var stand value.Value
	text, isText := subject.(string)
	switch shielded, known := sh.printed[identityOf(text)]; name {
	case "load_yaml", "load_json", "load_text":
		return sh.restore(result)
	case "json", "tojson", "yaml_encode", "yaml_dquote":
		stand = sh.hide(subject, func(text string) string { return unquoted(jsonText(text)) })
	case "yaml", "dict_to_sls_yaml_params":
		stand = sh.hide(subject, jsonText)
	case "yaml_squote":
		stand = sh.hide(subject, func(text string) string { return strings.ReplaceAll(text, "'", "''") })
	case "indent", "trim", "safe", "string":
		if stand = shielded; !known && name == "indent" && isText {
			stand = sh.Print(text, text) // As a token it is one line, and so needs no indenting.
		} else if !known {
			return result, nil
		}
	default:
		return result, nil
	}
	shielded, err := apply(stand)
	if err != nil {
		return nil, err
	}
	return sh.remember(value.Str(result), value.Str(shielded)), nil
}

func jsonText(text string) string {
	encoded, _ := value.AppendJSON(nil, text, value.JSONOptions{}) // A string always encodes.
	return string(encoded)
}

func unquoted(literal string) string { return literal[1 : len(literal)-1] }

func (sh *shield) lookup(text string) (token, bool) {
	if len(text) < tokenDigits {
		return token{}, false
	}
	number, err := strconv.ParseUint(text[:tokenDigits], 10, 31)
	if err != nil || int(number) >= len(sh.tokens) {
		return token{}, false
	}
	return sh.tokens[number], true
}

func (sh *shield) restoreText(text string) string {
	parts := strings.Split(text, sh.mark)
	for i := 1; i < len(parts); i++ {
		t, ok := sh.lookup(parts[i])
		if ok && len(text) == len(sh.mark)+tokenDigits {
			return t.alone
		} else if ok {
			parts[i] = t.within + parts[i][tokenDigits:]
		}
	}
	return strings.Join(parts, "")
}

// restore puts the strings back in parsed data, which keeps its positions.
func (sh *shield) restore(v value.Value) (_ value.Value, err error) {
	switch v := v.(type) {
	case string:
		return sh.restoreText(v), nil
	case *value.Deferred:
		v.Function = sh.restoreText(v.Function)
		_, err = sh.restore(&value.List{Items: v.Args})
	case *value.List:
		for i := 0; i < len(v.Items) && err == nil; i++ {
			v.Items[i], err = sh.restore(v.Items[i])
		}
	case *value.Map:
		entries := v.Clone().Entries()
		v.Clear()
		for _, e := range entries {
			if key, isText := e.Key.(string); isText {
				e.Key = sh.restoreText(key)
			}
			if v.Has(e.Key) {
				return nil, diag.Errorf(e.Origin.Pos(), "the key %s is given twice", value.Repr(e.Key))
			}
			if e.Value, err = sh.restore(e.Value); err != nil {
				return nil, err
			}
			v.Put(e)
		}
	}
	return v, err
}

// mapLeaves copies v, with each key and each value that holds no others changed.
func mapLeaves(v value.Value, change func(value.Value) value.Value, depth int) value.Value {
	if depth > value.MaxDepth {
		return nil
	}
	if object, ok := v.(value.Object); ok {
		v = value.Plain(object)
	}
	if m, ok := v.(*value.Map); ok {
		changed := value.NewMap(m.Len())
		for key, inner := range m.All() {
			changed.Set(change(key), mapLeaves(inner, change, depth+1))
		}
		return changed
	}
	items, ok := value.Sequence(v)
	if !ok {
		return change(v)
	}
	changed := make([]value.Value, len(items))
	for i, item := range items {
		changed[i] = mapLeaves(item, change, depth+1)
	}
	return value.NewList(changed...)
}
