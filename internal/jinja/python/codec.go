package python

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

var errCodec = errors.New("the encoding must be utf-8, ascii, latin-1, utf-16-le or utf-16-be")

func codecName(name string) string {
	switch name = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)); name {
	case "iso88591", "latin":
		return "latin1"
	case "usascii":
		return "ascii"
	}
	return name
}

// Encode is str.encode.
func Encode(text, codec, onError string) (string, error) {
	var out []byte
	switch codec = codecName(codec); codec {
	case "utf8":
		return text, nil
	case "utf16le", "utf16be":
		for _, unit := range utf16.Encode([]rune(text)) {
			if codec == "utf16le" {
				unit = unit<<8 | unit>>8
			}
			out = append(out, byte(unit>>8), byte(unit))
		}
	case "ascii", "latin1":
		for _, r := range text {
			if r <= unicode.MaxASCII || codec == "latin1" && r <= unicode.MaxLatin1 {
				out = append(out, byte(r))
				continue
			}
			substitute, err := handle(onError, r, "?")
			if err != nil {
				return "", fmt.Errorf("the text cannot be encoded as %s", codec)
			}
			out = append(out, substitute...)
		}
	default:
		return "", errCodec
	}
	return string(out), nil
}

// Decode is bytes.decode.
func Decode(data, codec, onError string) (string, error) {
	codec = codecName(codec)
	if (codec == "utf16le" || codec == "utf16be") && len(data)%2 == 0 {
		units := make([]uint16, len(data)/2)
		for i := range units {
			if units[i] = uint16(data[2*i])<<8 | uint16(data[2*i+1]); codec == "utf16le" {
				units[i] = units[i]<<8 | units[i]>>8
			}
		}
		return string(utf16.Decode(units)), nil
	}
	if codec != "utf8" && codec != "ascii" && codec != "latin1" {
		return "", errCodec
	}
	var out strings.Builder
	for data != "" {
		r, size := rune(data[0]), 1
		if codec == "utf8" {
			r, size = utf8.DecodeRuneInString(data)
		}
		if size > 1 || r <= unicode.MaxASCII || codec == "latin1" {
			out.WriteRune(r)
		} else if substitute, err := handle(onError, rune(data[0]), "\ufffd"); err == nil {
			out.WriteString(substitute)
		} else {
			return "", fmt.Errorf("the bytes are not valid %s", codec)
		}
		data = data[size:]
	}
	return out.String(), nil
}

func handle(onError string, r rune, replacement string) (string, error) {
	switch onError {
	case "ignore":
		return "", nil
	case "replace":
		return replacement, nil
	case "backslashreplace":
		return escapeWide(r), nil
	case "xmlcharrefreplace":
		return "&#" + strconv.Itoa(int(r)) + ";", nil
	}
	return "", errors.ErrUnsupported
}
