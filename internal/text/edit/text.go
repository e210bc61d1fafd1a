package edit

import "strings"

const byteOrderMark = "\uFEFF"

// Cleanly gives change the text without its byte order mark, and with plain newlines if all
// its lines end in CRLF. The result gets both back, so such a file is edited as any other is.
func Cleanly(text string, change func(string) (string, error)) (string, error) {
	body, marked := strings.CutPrefix(text, byteOrderMark)
	lines := strings.Count(body, "\n")
	isCRLF := lines > 0 && lines == strings.Count(body, "\r\n")
	if isCRLF {
		body = strings.ReplaceAll(body, "\r\n", "\n")
	}
	body, err := change(body)
	if isCRLF {
		body = strings.ReplaceAll(strings.ReplaceAll(body, "\r\n", "\n"), "\n", "\r\n")
	}
	if marked {
		body = byteOrderMark + body
	}
	return body, err
}
