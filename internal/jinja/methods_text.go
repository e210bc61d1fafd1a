package jinja

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

func textMethods() map[string]builtin {
	return map[string]builtin{
		"lower": onText(strings.ToLower), "upper": onText(python.Upper), "title": onText(python.Title),
		"capitalize": onText(python.Capitalize), "swapcase": onText(python.SwapCase),
		"casefold": onText(func(text string) string { return strings.ToLower(python.Upper(text)) }),

		"islower": onText(python.IsLower), "isupper": onText(python.IsUpper),
		"isalpha": allAre(unicode.IsLetter, false), "isspace": allAre(python.IsSpace, false),
		"isdecimal": allAre(unicode.IsDigit, false), "isnumeric": allAre(unicode.IsNumber, false),
		"isdigit": allAre(func(r rune) bool {
			return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", r)
		}, false),
		"isalnum":     allAre(func(r rune) bool { return r != '_' && python.IsWord(r) }, false),
		"isascii":     allAre(func(r rune) bool { return r <= unicode.MaxASCII }, true),
		"isprintable": allAre(unicode.IsPrint, true),
		"istitle": onText(func(text string) bool {
			return strings.ContainsFunc(text, python.IsCased) && python.Title(text) == text
		}),
		"isidentifier": onText(func(text string) bool {
			return text != "" && strings.IndexFunc(text, unicode.IsDigit) != 0 && strings.TrimFunc(text, python.IsNamePart) == ""
		}),

		"strip": stripping(strings.TrimFunc), "lstrip": stripping(strings.TrimLeftFunc), "rstrip": stripping(strings.TrimRightFunc),
		"removeprefix": withText(strings.TrimPrefix), "removesuffix": withText(strings.TrimSuffix),
		"startswith": affixed(strings.HasPrefix), "endswith": affixed(strings.HasSuffix),
		"find": finding(strings.Index, false), "rfind": finding(strings.LastIndex, false),
		"index": finding(strings.Index, true), "rindex": finding(strings.LastIndex, true),
		"split": splitting(python.Split), "rsplit": splitting(python.SplitFromRight),
		"partition": partitioning(false), "rpartition": partitioning(true),
		"ljust": justifying('<'), "rjust": justifying('>'), "center": justifying('^'),
		"count": countText, "splitlines": splitLines, "replace": replaceText, "join": joinTexts,
		"zfill": withSize("width", 0, python.ZeroFill), "expandtabs": withSize("tabsize?", 8, python.ExpandTabs),
		"format": formatText, "format_map": formatFromDict, "maketrans": makeTranslation, "translate": translateText,
		"encode": recoding(func(text, codec, onError string) (value.Value, error) {
			data, err := python.Encode(text, codec, onError)
			return value.Bytes(data), err
		}),
	}
}

// bytesMethods are those of strings, with bytes taken and given for text.
func bytesMethods(text map[string]builtin) map[string]builtin {
	methods := map[string]builtin{
		"decode": recoding(func(data, codec, onError string) (value.Value, error) { return python.Decode(data, codec, onError) }),
		"hex":    onText(func(data string) string { return hex.EncodeToString([]byte(data)) }),
	}
	for name, method := range methods {
		methods[name] = func(c *Call) (value.Value, error) {
			c.Args[0] = string(c.Args[0].(value.Bytes))
			return method(c)
		}
	}
	for name := range strings.FieldsSeq(`lower upper title capitalize strip lstrip rstrip removeprefix removesuffix startswith endswith
		find rfind index rindex split rsplit splitlines partition rpartition count replace join isdigit isalpha isalnum isspace`) {
		methods[name] = func(c *Call) (value.Value, error) {
			for i, arg := range c.Args {
				c.Args[i] = recast[value.Bytes, string](arg, true)
			}
			result, err := text[name](c)
			return recast[string, value.Bytes](result, true), err
		}
	}
	return methods
}

// recast turns text of one type into another, also where it is an item of v.
func recast[From, To ~string](v value.Value, inItems bool) value.Value {
	if text, ok := v.(From); ok {
		return To(text)
	}
	items, ok := value.Sequence(v)
	if !ok || !inItems {
		return v
	}
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = recast[From, To](item, false)
	}
	if is[value.Tuple](v) {
		return value.Tuple(items)
	}
	return value.NewList(items...)
}

func allAre(holds func(rune) bool, ifEmpty bool) builtin {
	return onText(func(text string) bool { return (text != "" || ifEmpty) && strings.TrimLeftFunc(text, holds) == "" })
}

func stripping(trim func(string, func(rune) bool) string) builtin {
	return func(c *Call) (value.Value, error) {
		var text printed
		var given value.Value
		if err := c.Unpack("value", &text, "chars?", &given); err != nil || given == nil {
			return trim(string(text), python.IsSpace), err
		}
		var chars string
		err := c.Unpack("value", &text, "chars", &chars)
		return trim(string(text), func(r rune) bool { return strings.ContainsRune(chars, r) }), err
	}
}

func withText(apply func(text, other string) string) builtin {
	return func(c *Call) (value.Value, error) {
		var text, other string
		err := c.Unpack("value", &text, "text", &other)
		return apply(text, other), err
	}
}

func withSize(parameter any, preset int, apply func(string, int) (string, error)) builtin {
	return func(c *Call) (value.Value, error) {
		text, size := "", preset
		if err := c.Unpack("value", &text, parameter, &size); err != nil {
			return nil, err
		}
		return apply(text, size)
	}
}

// window unpacks what to look for, and cuts the text to the optional start and end. The start is -1 if it is past the end.
func (c *Call) window(sought any) (text string, start int, err error) {
	end := math.MaxInt
	err = c.Unpack("value", &text, "sub", sought, "start?", &start, "end?", &end)
	if c.frame.steps += len(text) / bytesPerStep; start == 0 && end == math.MaxInt {
		return text, 0, err
	}
	size := utf8.RuneCountInString(text)
	if end = python.Clamp(end, size); start > size || python.Clamp(start, size) > end {
		return "", -1, err
	}
	start = python.Clamp(start, size)
	return python.Substring(text, start, end), start, err
}

func affixed(has func(text, affix string) bool) builtin {
	return func(c *Call) (value.Value, error) {
		var given value.Value
		text, start, err := c.window(&given)
		if err != nil {
			return nil, err
		}
		affixes, ok := given.(value.Tuple)
		if !ok {
			affixes = value.Tuple{given}
		}
		for _, v := range affixes {
			affix, ok := bare(v).(string)
			if !ok {
				return nil, fmt.Errorf("%s needs a string or a tuple of strings, not a %s", c.name, value.TypeName(v))
			}
			if start >= 0 && has(text, affix) {
				return true, nil
			}
		}
		return false, nil
	}
}

func finding(find func(text, part string) int, required bool) builtin {
	return func(c *Call) (value.Value, error) {
		var part string
		text, start, err := c.window(&part)
		if i := find(text, part); i >= 0 && start >= 0 {
			return start + utf8.RuneCountInString(text[:i]), err
		}
		if required && err == nil {
			err = errors.New("substring not found")
		}
		return -1, err
	}
}

func countText(c *Call) (value.Value, error) {
	var part string
	text, start, err := c.window(&part)
	if start < 0 {
		return 0, err
	}
	return strings.Count(text, part), err
}

var errEmptySeparator = errors.New("the separator is empty")

func splitting(split func(text, separator string, limit int) []string) builtin {
	return func(c *Call) (value.Value, error) {
		text, separator, limit := "", "", -1
		if err := c.Unpack("value", &text, "sep?", &separator, "maxsplit?", &limit); err != nil {
			return nil, err
		}
		if given, _ := c.argument(1, "sep"); given != nil && separator == "" {
			return nil, errEmptySeparator
		}
		return value.ListOf(split(text, separator, limit)), c.frame.spend(len(text) / bytesPerStep)
	}
}

func splitLines(c *Call) (value.Value, error) {
	var text string
	var keepEnds bool
	err := c.Unpack("value", &text, "keepends?", &keepEnds)
	return value.ListOf(python.SplitLines(text, keepEnds)), err
}

func partitioning(fromRight bool) builtin {
	return func(c *Call) (value.Value, error) {
		var text, separator string
		if err := c.Unpack("value", &text, "sep", &separator); err != nil || separator == "" {
			return nil, cmp.Or(err, errEmptySeparator)
		}
		i, whole := strings.Index(text, separator), value.Tuple{text, "", ""}
		if fromRight {
			i, whole = strings.LastIndex(text, separator), value.Tuple{"", "", text}
		}
		if i < 0 {
			return whole, nil
		}
		return value.Tuple{text[:i], separator, text[i+len(separator):]}, nil
	}
}

func justifying(align byte) builtin {
	return func(c *Call) (value.Value, error) {
		text, width, fill := "", 0, " "
		if err := c.Unpack("value", &text, "width", &width, "fillchar?", &fill); err != nil {
			return nil, err
		}
		if utf8.RuneCountInString(fill) != 1 {
			return nil, errors.New("the fill must be one character")
		}
		return python.Justify(text, width, []rune(fill)[0], align)
	}
}

func replaceText(c *Call) (value.Value, error) {
	text, old, replacement, count := "", "", "", -1
	if err := c.Unpack("value", &text, "old", &old, "new", &replacement, "count?", &count); err != nil {
		return nil, err
	}
	return python.Replace(text, old, replacement, count)
}

func joinTexts(c *Call) (value.Value, error) {
	var separator string
	var items []value.Value
	if err := c.Unpack("value", &separator, "iterable", &items); err != nil {
		return nil, err
	}
	items = forced(items)
	if i := slices.IndexFunc(items, func(item value.Value) bool { return !isString(item) }); i >= 0 {
		return nil, cmp.Or[error](defined(items[i]),
			errorf("join needs strings, but item %d is of type %s", i, value.TypeName(items[i])).WithHelp("the join filter takes any values"))
	}
	return c.frame.join(items, separator)
}

func (c *Call) format(format value.Value, args []value.Value, named *value.Map) (value.Value, error) {
	formatter := python.Formatter{Args: args, Named: named, Lookup: func(of, key value.Value) (value.Value, error) {
		return c.frame.item(c.node, of, key)
	}}
	return formatter.Format(value.Str(format))
}

func formatText(c *Call) (value.Value, error) { return c.format(c.Args[0], c.Args[1:], c.Named) }

func formatFromDict(c *Call) (value.Value, error) {
	var format value.Value
	var named *value.Map
	if err := c.Unpack("value", &format, "mapping", &named); err != nil {
		return nil, err
	}
	return c.format(format, nil, named)
}

func recoding(recode func(text, codec, onError string) (value.Value, error)) builtin {
	return func(c *Call) (value.Value, error) {
		text, codec, onError := "", "utf-8", "strict"
		if err := c.Unpack("value", &text, "encoding?", &codec, "errors?", &onError); err != nil {
			return nil, err
		}
		return recode(text, codec, onError)
	}
}

func makeTranslation(c *Call) (value.Value, error) {
	var receiver, from, to, dropped string
	var given *value.Map
	table := &value.Map{}
	if len(c.Args) == 2 {
		err := c.Unpack("value", &receiver, "x", &given)
		for key, v := range given.All() {
			if text, ok := key.(string); ok && utf8.RuneCountInString(text) == 1 {
				key = int([]rune(text)[0])
			}
			table.Set(key, v)
		}
		return table, err
	}
	if err := c.Unpack("value", &receiver, "x", &from, "y", &to, "z?", &dropped); err != nil {
		return nil, err
	}
	sources, targets := []rune(from), []rune(to)
	if len(sources) != len(targets) {
		return nil, errors.New("the first two arguments of maketrans must be of one length")
	}
	for i, r := range sources {
		table.Set(int(r), int(targets[i]))
	}
	for _, r := range dropped {
		table.Set(int(r), nil)
	}
	return table, nil
}

func translateText(c *Call) (value.Value, error) {
	var text string
	var table *value.Map
	if err := c.Unpack("value", &text, "table", &table); err != nil {
		return nil, err
	}
	var out strings.Builder
	for _, r := range text {
		v, found := table.Get(int(r))
		switch v := v.(type) {
		case int:
			out.WriteRune(rune(v))
		case string:
			out.WriteString(v)
		case nil:
			if !found {
				out.WriteRune(r)
			}
		default:
			return nil, errors.New("a translation table must hold numbers, strings or None")
		}
		if out.Len() > python.MaxText {
			return nil, python.ErrTextTooLong
		}
	}
	return out.String(), nil
}
