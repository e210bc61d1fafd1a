package edit

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Encode stores text in an encoding that has Python's name. onError is Python's name
// for what becomes of a character that the encoding lacks.
func Encode(text, name, onError string) ([]byte, error) {
	key := encodingKey(name)
	if key == "" || key == "utf8" {
		return []byte(text), nil
	}
	if wide := unicodeEncoding(key); wide != nil {
		return wide.NewEncoder().Bytes([]byte(text))
	}
	toByte := singleByteEncoding(key)
	if toByte == nil {
		return nil, unknownEncoding(name)
	}
	var data []byte
	for _, c := range text {
		if b, ok := toByte(c); ok {
			data = append(data, b)
			continue
		}
		switch onError {
		case "ignore":
		case "replace":
			data = append(data, '?')
		case "xmlcharrefreplace":
			data = fmt.Appendf(data, "&#%d;", c)
		case "backslashreplace":
			data = append(data, pythonEscape(c)...)
		default:
			return nil, fmt.Errorf("the encoding %s has no character %U", name, c)
		}
	}
	return data, nil
}

// Decode reads text in an encoding that has Python's name.
func Decode(data, name string) (string, error) {
	key := encodingKey(name)
	if key == "" || key == "utf8" || key == "ascii" || key == "usascii" {
		return data, nil
	} else if wide := unicodeEncoding(key); wide != nil {
		return wide.NewDecoder().String(data)
	} else if table := singleByteTable(key); table != nil {
		return table.NewDecoder().String(data)
	}
	return "", unknownEncoding(name)
}

func unknownEncoding(name string) error {
	return fmt.Errorf("the encoding %s is not implemented: use a UTF, or a single-byte one such as latin-1 or cp1252", name)
}

func pythonEscape(c rune) string {
	switch {
	case c < 0x100:
		return fmt.Sprintf(`\x%02x`, c)
	case c < 0x10000:
		return fmt.Sprintf(`\u%04x`, c)
	}
	return fmt.Sprintf(`\U%08x`, c)
}

// encodingKey makes the spellings of one name the same: cp1252, windows-1252 and Windows 1252.
func encodingKey(name string) string {
	if name == "" {
		return ""
	}
	return strings.NewReplacer("-", "", "_", "", " ", "", "windows code page", "cp", "ibm code page", "cp", "windows", "cp", "ibm", "cp").Replace(strings.ToLower(name))
}

func unicodeEncoding(key string) encoding.Encoding {
	switch key {
	case "utf8sig":
		return unicode.UTF8BOM
	case "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "utf32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case "utf32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	}
	return nil
}

func singleByteEncoding(key string) func(rune) (byte, bool) {
	if key == "ascii" || key == "usascii" {
		return func(c rune) (byte, bool) { return byte(c), c < utf8.RuneSelf }
	} else if table := singleByteTable(key); table != nil {
		return table.EncodeRune
	}
	return nil
}

func singleByteTable(key string) *charmap.Charmap {
	switch key {
	case "latin1", "latin":
		key = "iso88591"
	case "latin2":
		key = "iso88592"
	case "latin9":
		key = "iso885915"
	}
	for _, e := range charmap.All {
		if table, ok := e.(*charmap.Charmap); ok && encodingKey(table.String()) == key {
			return table
		}
	}
	return nil
}
