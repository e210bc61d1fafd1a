package python

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsSpace is Python's idea of white space, which takes in the four ASCII separators.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// IsNamePart reports whether r may follow the first letter of an identifier.
func IsNamePart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// IsWord is the \w of regular expressions.
func IsWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

// IsCased reports whether r is a letter that has case.
func IsCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

// IsLower is str.islower.
func IsLower(text string) bool { return allCased(text, unicode.IsLower) }

// IsUpper is str.isupper.
func IsUpper(text string) bool { return allCased(text, unicode.IsUpper) }

func allCased(text string, is func(rune) bool) bool {
	return strings.ContainsFunc(text, is) && !strings.ContainsFunc(text, func(r rune) bool { return IsCased(r) && !is(r) })
}

// Upper is str.upper.
func Upper(text string) string { return strings.ToUpper(strings.ReplaceAll(text, "ß", "SS")) }

// Capitalize is str.capitalize.
func Capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToTitle(text[:size]) + strings.ToLower(text[size:])
}

// Title is str.title.
func Title(text string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		continues := inWord
		if inWord = IsCased(r); continues {
			return unicode.ToLower(r)
		}
		return unicode.ToTitle(r)
	}, text)
}

// SwapCase is str.swapcase.
func SwapCase(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, text)
}

// Justify pads text to a width: align is '<' for ljust, '>' for rjust and '^' for center.
func Justify(text string, width int, fill rune, align byte) (string, error) {
	if gap := width - utf8.RuneCountInString(text); align == '^' && gap > 0 && gap&width&1 == 1 {
		text = string(fill) + text // Unlike format, center puts the odd character on the left at an odd width.
	}
	return spec{fill: fill, align: align, width: max(width, 0)}.pad("", text)
}

// ZeroFill is str.zfill.
func ZeroFill(text string, width int) (string, error) {
	s := scanner{text}
	s.oneOf("+-")
	return spec{fill: '0', align: '=', width: max(width, 0)}.pad(text[:len(text)-len(s.rest)], s.rest)
}

// Replace is str.replace.
func Replace(text, old, replacement string, count int) (string, error) {
	if growth := len(replacement) - len(old); growth > 0 {
		if found := strings.Count(text, old); count < 0 || count > found {
			count = found
		}
		if err := CheckGrowth(len(text), count, growth); err != nil {
			return "", err
		}
	}
	return strings.Replace(text, old, replacement, count), nil
}

// Join is str.join.
func Join(pieces []string, separator string) (string, error) {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	if err := CheckGrowth(size, len(pieces)-1, len(separator)); err != nil {
		return "", err
	}
	return strings.Join(pieces, separator), nil
}

// Split is str.split, at most limit times unless that is negative. With no separator it splits at white space.
func Split(text, separator string, limit int) []string {
	if limit < 0 || limit > MaxItems {
		limit = MaxItems // One piece more than a list may hold.
	}
	if separator != "" {
		return strings.SplitN(text, separator, min(limit, strings.Count(text, separator))+1)
	}
	var pieces []string
	for text = strings.TrimLeftFunc(text, IsSpace); text != ""; {
		end := strings.IndexFunc(text, IsSpace)
		if end < 0 || len(pieces) == limit {
			end = len(text)
		}
		pieces, text = append(pieces, text[:end]), strings.TrimLeftFunc(text[end:], IsSpace)
	}
	return pieces
}

// SplitFromRight is str.rsplit.
func SplitFromRight(text, separator string, limit int) []string {
	pieces := Split(Reverse(text), Reverse(separator), limit)
	for i, piece := range pieces {
		pieces[i] = Reverse(piece)
	}
	slices.Reverse(pieces)
	return pieces
}

// Reverse is text[::-1]. Bytes that are not UTF-8 are kept.
func Reverse(text string) string {
	reversed := make([]byte, 0, len(text))
	for text != "" {
		_, size := utf8.DecodeLastRuneInString(text)
		reversed, text = append(reversed, text[len(text)-size:]...), text[:len(text)-size]
	}
	return string(reversed)
}

func isLineBreak(r rune) bool {
	return '\n' <= r && r <= '\r' || 0x1c <= r && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029
}

// SplitLines is str.splitlines.
func SplitLines(text string, keepEnds bool) (lines []string) {
	for text != "" {
		end := strings.IndexFunc(text, isLineBreak)
		if end < 0 || len(lines) == MaxItems {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			size++
		}
		if keepEnds {
			end, size = end+size, 0
		}
		lines, text = append(lines, text[:end]), text[end+size:]
	}
	return lines
}

// ExpandTabs is str.expandtabs.
func ExpandTabs(text string, size int) (string, error) {
	if err := CheckGrowth(len(text), strings.Count(text, "\t"), size); err != nil {
		return "", err
	}
	var out strings.Builder
	column := 0
	for _, r := range text {
		switch {
		case r != '\t':
			out.WriteRune(r)
			if column++; r == '\n' || r == '\r' {
				column = 0
			}
		case size > 0:
			out.WriteString(strings.Repeat(" ", size-column%size))
			column = 0
		}
	}
	return out.String(), nil
}
