package serialize

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// LoadJSON reads JSON that a user wrote. Its error, and every entry and item, is placed through at.
func LoadJSON(text string, at diag.Locator) (value.Value, error) {
	p := placer{text: text, at: at, line: 1, column: 1}
	v, err := value.ParseJSON(text)
	if err != nil {
		offset := 0
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = max(min(int(syntax.Offset), len(strings.TrimRight(text, " \t\n")))-1, 0)
		}
		return nil, diag.Errorf(p.origin(offset).Pos(), "invalid JSON: %w", err)
	}
	p.tokens = json.NewDecoder(strings.NewReader(text))
	p.tokens.UseNumber()
	p.walk(v)
	return v, nil
}

// placer goes over valid JSON again, beside its value, to say where each part is.
type placer struct {
	text                 string
	at                   diag.Locator
	tokens               *json.Decoder
	offset, line, column int
}

// origin places an offset, which is never before the last one.
func (p *placer) origin(offset int) *value.Origin {
	passed := p.text[p.offset:offset]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		p.line, p.column, passed = p.line+strings.Count(passed, "\n"), 1, passed[last+1:]
	}
	p.offset, p.column = offset, p.column+utf8.RuneCountInString(passed)
	return &value.Origin{Source: p.at, Line: int32(p.line), Column: int32(p.column)}
}

// walk reads one value, and returns a number's text. Under a key that is repeated, v may be
// that of a later one, whose own walk then puts its origins right.
func (p *placer) walk(v value.Value) (typed string) {
	token, _ := p.tokens.Token()
	if _, opens := token.(json.Delim); !opens {
		number, _ := token.(json.Number)
		return string(number)
	}
	m, _ := v.(*value.Map)
	list, _ := v.(*value.List)
	var origins []*value.Origin
	for p.tokens.More() {
		origin := p.origin(len(p.text) - len(strings.TrimLeft(p.text[p.tokens.InputOffset():], ", \t\r\n")))
		var inner value.Value
		if token == json.Delim('{') {
			key, _ := p.tokens.Token()
			if e := m.Entry(key); e != nil {
				inner, e.Origin = e.Value, origin
			}
		} else if origins = append(origins, origin); len(origins) <= list.Len() {
			inner = list.Items[len(origins)-1]
		}
		origin.Typed = p.walk(inner)
	}
	if list != nil {
		list.Origins = origins
	}
	_, _ = p.tokens.Token()
	return ""
}
