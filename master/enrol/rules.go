package enrol

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/transport/pki"
)

const policyTimeout = 30 * time.Second

// verdict is what the automatic rules make of a request. The zero verdict leaves it pending.
type verdict struct {
	state keys.State
	by    string
	facts pki.Facts
}

// final reports whether not even a token can overturn the verdict: autoreject_file lists the
// name, or might have, had the rules not failed.
func (v verdict) final() bool { return v.state == keys.Rejected || v.state == keys.Pending }

// judge applies the rules other than tokens. A rule that cannot be read accepts nobody.
func (s *Service) judge(ctx context.Context, r *pki.Request) verdict {
	ruling, err := s.firstRule(ctx, r)
	if err != nil {
		s.Log.Error("an enrolment rule failed, so the key stays pending", "minion", r.ID, "error", err)
		return verdict{state: keys.Pending}
	}
	return ruling
}

func (s *Service) firstRule(ctx context.Context, r *pki.Request) (verdict, error) {
	if listed, err := s.listedIn(s.Config.AutorejectFile, r.ID); listed || err != nil {
		return verdict{keys.Rejected, "autoreject_file", nil}, err
	}
	if s.Config.AutoAccept {
		return verdict{keys.Accepted, "auto_accept", r.Facts}, nil
	}
	// The policy comes before the globs, as it alone has seen the facts and can grant them.
	if approved, err := s.policyApproves(ctx, r); approved || err != nil {
		return verdict{keys.Accepted, "autosign_policy", r.Facts}, err
	}
	if slices.ContainsFunc(s.Config.Autosign, func(pattern string) bool { return glob.Match(pattern, r.ID) }) {
		return verdict{keys.Accepted, "autosign", nil}, nil
	}
	if listed, err := s.listedIn(s.Config.AutosignFile, r.ID); listed || err != nil {
		return verdict{keys.Accepted, "autosign_file", nil}, err
	}
	return verdict{}, nil
}

func (s *Service) listedIn(setting, id string) (bool, error) {
	if setting == "" {
		return false, nil
	}
	path, err := s.Config.Guarded(setting)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	text, err := textfile.Clean(path, data)
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") && lineMatches(line, id) {
			return true, nil
		}
	}
	return false, err
}

// lineMatches tries a line as a glob and as a regular expression, as Salt does. Unlike in Salt,
// the dots of a plain name or glob stand only for dots.
func lineMatches(line, id string) bool {
	if glob.Match(line, id) {
		return true
	}
	if !strings.ContainsAny(line, `\^$+(|{`) && !strings.Contains(line, ".*") {
		return false
	}
	matched, _ := regexp.MatchString(`\A(?:`+line+`)\z`, id) // A glob need not be a valid expression.
	return matched
}

func (s *Service) policyApproves(ctx context.Context, r *pki.Request) (bool, error) {
	if s.Config.AutosignPolicy == "" {
		return false, nil
	}
	path, err := s.Config.Guarded(s.Config.AutosignPolicy)
	if err != nil {
		return false, err
	}
	result, err := command.System{}.Run(ctx, command.Spec{
		Argv:    []string{path, r.ID},
		Stdin:   bytes.NewReader(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: r.DER})),
		Stdout:  io.Discard,
		Timeout: policyTimeout,
	})
	if err != nil {
		return false, err
	}
	if result.TimedOut {
		return false, result.Err()
	}
	if err := result.Err(); err != nil {
		s.Log.Info("autosign_policy did not accept a key", "minion", r.ID, "reason", err)
	}
	return result.Code == 0, nil
}
