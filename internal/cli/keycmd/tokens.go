package keycmd

import (
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/value"
)

func (s *session) token() error {
	kwargs := []value.Value{"uses", s.Int("uses"), "facts", value.ListOf(s.StringSlice("fact"))}
	for _, option := range []string{"ttl", "match", "master"} {
		if s.IsSet(option) {
			kwargs = append(kwargs, option, s.String(option))
		}
	}
	line, err := s.call("key.token", kwargs...)
	if err != nil {
		return err
	}
	if s.out.ForPeople() {
		return s.out.Text(output.Plain, value.Str(line))
	}
	return s.out.Print(line)
}

func (s *session) tokens() error {
	live, err := s.call("key.tokens")
	if err != nil {
		return err
	}
	return s.out.Print(live)
}

func (s *session) revokeToken() error {
	_, err := s.call("key.revoke_token", "id", s.operands[0])
	return err
}
