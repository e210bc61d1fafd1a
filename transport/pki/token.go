package pki

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// JoinToken is all that a new minion needs to find its master, recognise it and be accepted.
type JoinToken struct {
	Address string // HOST:PORT, or several with commas between them.
	CA      Fingerprint
	Secret  string
}

const othersKey = "or"

func (t JoinToken) String() string {
	first, others, several := strings.Cut(t.Address, ",")
	line := url.URL{Scheme: "natron", User: url.User(t.Secret), Host: first, Path: hex.EncodeToString(t.CA[:])}
	if several {
		line.RawQuery = othersKey + "=" + url.QueryEscape(others)
	}
	return line.String()
}

// versionKey is in the query of every format of token but this, the first.
const versionKey = "v"

// ParseJoinToken undoes String. Its error leaves out the text, which is a secret.
func ParseJoinToken(text string) (JoinToken, error) {
	malformed := errors.New("join_token is not a whole line from `natron key token`")
	line, err := url.Parse(strings.TrimSpace(text))
	if err == nil && line.Query().Has(versionKey) {
		return JoinToken{}, fmt.Errorf("join_token has format %q, from a newer Natron: upgrade this minion", line.Query().Get(versionKey))
	}
	if err != nil || line.Scheme != "natron" || line.User.Username() == "" || line.Port() == "" {
		return JoinToken{}, malformed
	}
	ca, err := ParseFingerprint(strings.TrimPrefix(line.Path, "/"))
	if err != nil {
		return JoinToken{}, malformed
	}
	if others := line.Query().Get(othersKey); others != "" {
		line.Host += "," + others
	}
	return JoinToken{Address: line.Host, CA: ca, Secret: line.User.Username()}, nil
}
