package jinja

import (
	"cmp"
	"errors"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

func htmlFilters() map[string]builtin {
	return map[string]builtin{
		"escape": unary(escape), "e": unary(escape),
		"safe":        onText(func(text string) markup { return markup(text) }),
		"forceescape": onText(func(text string) markup { return markup(html.EscapeString(text)) }),
		"striptags":   onText(stripTags),
		"urlencode":   unary(urlEncode), "xmlattr": xmlAttributes, "urlize": urlize,
	}
}

func queryEscape(v value.Value) (string, error) {
	text, err := python.Str(recast[value.Bytes, string](v, false))
	return url.QueryEscape(text), err
}

func urlEncode(v value.Value) (value.Value, error) {
	if dict, ok := v.(*value.Map); ok {
		v = view{dict, itemsView}
	}
	if _, err := newCursor(v); err != nil || isString(v) {
		text, err := queryEscape(v)
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(text), err
	}
	items, err := Iterate(v)
	fields, size := make([]string, len(items)), 0
	for i := 0; err == nil && i < len(items); i++ {
		pair, _ := Iterate(items[i])
		if len(pair) != 2 {
			return nil, errors.New("urlencode needs a string, a dict or pairs")
		}
		key, keyErr := queryEscape(pair[0])
		text, valueErr := queryEscape(pair[1])
		fields[i], size = key+"="+text, size+len(key)+len(text)
		err = cmp.Or(keyErr, valueErr, python.CheckGrowth(size, 0, 0))
	}
	return strings.Join(fields, "&"), err
}

// safeIfEscaping marks HTML that a filter has built, so that autoescape leaves it alone.
func (f *frame) safeIfEscaping(text string) value.Value {
	if f.autoescape {
		return markup(text)
	}
	return text
}

func xmlAttributes(c *Call) (value.Value, error) {
	var dict *value.Map
	leadingSpace := true
	if err := cmp.Or(c.Unpack("d", &dict, "autospace?", &leadingSpace), c.frame.walkable(dict)); err != nil {
		return nil, err
	}
	var out strings.Builder
	for key, v := range dict.All() {
		if v == nil || isUndefined(v) {
			continue
		}
		if strings.ContainsAny(value.Str(key), " \t\n\r\f\v/>=") {
			return nil, errors.New("an attribute's name cannot hold white space, /, > or =")
		}
		if leadingSpace || out.Len() > 0 {
			out.WriteByte(' ')
		}
		out.WriteString(html.EscapeString(value.Str(key)) + `="` + html.EscapeString(value.Str(v)) + `"`)
	}
	return c.frame.safeIfEscaping(out.String()), nil
}

type linkPatterns struct{ word, opening, closing, web, mail *regexp.Regexp }

var links = sync.OnceValue(func() linkPatterns {
	const (
		label   = `[\pL\pN_%-]`
		named   = `(https?://|www\.)(` + label + `+\.)*([a-z]{2,63}|xn--[\pL\pN_%]{2,59})`
		bare    = `(` + label + `{2,63}\.)+(com|net|int|edu|gov|org|info|mil)`
		numeric = `https?://(\d{1,3}(\.\d{1,3}){3}|\[([\da-f]{0,4}:){2}([\da-f]{0,4}:?){1,6}\])`
	)
	return linkPatterns{
		word:    regexp.MustCompile(`\S+`),
		opening: regexp.MustCompile(`^(\(|&lt;)*`),
		closing: regexp.MustCompile(`([).,]|&gt;)*$`),
		web:     regexp.MustCompile(`(?i)^(` + named + `|` + bare + `|` + numeric + `)(:\d{1,5})?([/?#]\S*)?$`),
		mail:    regexp.MustCompile(`^\S+@[\pL\pN_][\pL\pN_.-]*\.[\pL\pN_]+$`),
	}
})

// A linker turns the addresses in escaped text into links.
type linker struct {
	limit      int // Of the text shown, or -1.
	attributes string
	schemes    []value.Value
}

func urlize(c *Call) (value.Value, error) {
	var subject value.Value
	var noFollow bool
	var target, rel string
	l := linker{limit: -1}
	err := c.Unpack("value", &subject, "trim_url_limit?", &l.limit, "nofollow?", &noFollow, "target?", &target, "rel?", &rel, "extra_schemes?", &l.schemes)
	if err != nil {
		return nil, err
	}
	relations := append(strings.Fields(rel), "noopener")
	if noFollow {
		relations = append(relations, "nofollow")
	}
	slices.Sort(relations)
	if l.attributes = ` rel="` + html.EscapeString(strings.Join(slices.Compact(relations), " ")) + `"`; target != "" {
		l.attributes += ` target="` + html.EscapeString(target) + `"`
	}
	text, err := escapedText(subject)
	if err = cmp.Or(err, python.CheckGrowth(len(text), countWords(text), len(l.attributes))); err != nil {
		return nil, err
	}
	return c.frame.safeIfEscaping(links().word.ReplaceAllStringFunc(text, l.word)), c.frame.spend(len(text))
}

// word leaves the punctuation around an address outside its link, but for brackets that the address opened.
func (l linker) word(word string) string {
	start := len(links().opening.FindString(word))
	end := len(word) - len(links().closing.FindString(word[start:]))
	for _, brackets := range [...][2]string{{"(", ")"}, {"&lt;", "&gt;"}} {
		if opened := strings.Count(word[start:end], brackets[0]); opened > strings.Count(word[start:end], brackets[1]) {
			for ; opened > 0 && strings.Contains(word[end:], brackets[1]); opened-- {
				end += strings.Index(word[end:], brackets[1]) + len(brackets[1])
			}
		}
	}
	return word[:start] + l.link(word[start:end]) + word[end:]
}

func (l linker) link(address string) string {
	anchor := func(target, attributes, text string) string {
		return `<a href="` + target + `"` + attributes + ">" + text + "</a>"
	}
	mailbox, hasScheme := strings.CutPrefix(address, "mailto:")
	switch {
	case links().web.MatchString(address):
		shown := address
		if l.limit >= 0 && python.Substring(address, 0, l.limit) != address {
			shown = python.Substring(address, 0, l.limit) + "..."
		}
		if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
			address = "https://" + address
		}
		return anchor(address, l.attributes, shown)
	case links().mail.MatchString(mailbox) && (hasScheme || !strings.Contains(address, ":") && !strings.HasPrefix(address, "www.") && address[0] != '@'):
		return anchor("mailto:"+mailbox, "", mailbox)
	}
	for _, v := range l.schemes {
		if scheme, ok := v.(string); ok && len(address) > len(scheme) && strings.HasPrefix(address, scheme) {
			return anchor(address, l.attributes, address)
		}
	}
	return address
}
