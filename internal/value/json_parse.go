package value

import (
	"encoding/json"
	"math/big"
	"strings"
)

// ParseJSON reads one JSON document, keeping the order of keys.
// A *json.SyntaxError gives the offset of a mistake.
func ParseJSON(text string) (Value, error) {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return readJSON(decoder, 0)
}

func readJSON(decoder *json.Decoder, depth int) (Value, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	token, err := decoder.Token()
	switch token := token.(type) {
	case json.Number:
		if whole, ok := new(big.Int).SetString(string(token), 10); ok {
			return FromBig(whole), nil
		}
		number, _ := token.Float64() // One that is too large is infinite, as in Python.
		return number, nil
	case json.Delim:
		var items []Value
		for decoder.More() {
			item, err := readJSON(decoder, depth+1)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err := decoder.Token()
		if token == '{' {
			return MapOf(items...), err
		}
		return NewList(items...), err
	}
	return token, err
}
