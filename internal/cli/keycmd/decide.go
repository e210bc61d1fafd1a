package keycmd

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/trust"
)

// decide accepts, rejects or deletes: it shows the keys, asks, and changes only those it showed.
func (s *session) decide() error {
	states, err := s.affectedStates()
	if err != nil {
		return err
	}
	l, err := s.listing("key.show", "match", s.match())
	if err != nil {
		return err
	}
	shown := inStates(l.Keys, states...)
	if len(shown) == 0 {
		return s.noMatch(states)
	}
	err = s.preview("The following keys are going to be "+s.past()+":", func(view *session) error { return view.printKeys(shown, nil) })
	if err != nil {
		return err
	}
	if err := s.confirm(s.verb != "delete"); err != nil {
		return err
	}
	kwargs := []value.Value{"match", s.match(), "tags", tagsOf(shown)}
	for _, state := range states {
		if s.verb != "delete" && state != keys.Pending {
			kwargs = append(kwargs, "include_"+string(state), true)
		}
	}
	if l, err = s.listing("key."+s.verb, kwargs...); err != nil {
		return err
	}
	return s.report(l, len(shown))
}

func tagsOf(shown []trust.KeyInfo) *value.List {
	tags := value.NewList()
	for _, key := range shown {
		tags.Append(key.Tag)
	}
	return tags
}

func (s *session) past() string { return strings.TrimSuffix(s.verb, "e") + "ed" }

func (s *session) affectedStates() ([]keys.State, error) {
	possible := slices.DeleteFunc(minionStates(), func(state keys.State) bool { return string(state) == s.past() })
	if s.IsSet("only") {
		states, err := parseStates(s.String("only"))
		if err == nil && (len(states) > 1 || !slices.Contains(possible, states[0])) {
			err = cli.Usagef("%s cannot take --only %s", s.verb, s.String("only"))
		}
		return states, err
	}
	return slices.DeleteFunc(possible, func(state keys.State) bool {
		included := state == keys.Pending || s.Bool("include-"+string(state)) || s.Bool("include-all") && state != keys.Denied
		return !included && s.verb != "delete"
	}), nil
}

// noMatch is no failure under Salt's flags, as scripts run `salt-key -Ay` whether or not a key waits.
func (s *session) noMatch(states []keys.State) error {
	var words []string
	for _, state := range states {
		words = append(words, strings.Replace(string(state), "pending", "unaccepted", 1))
	}
	text := fmt.Sprintf("The key glob '%s' does not match any %s keys.", s.match(), strings.Join(words, " or "))
	switch {
	case !s.byFlag:
		return cli.Failf(cli.ExitNoMatch, "%s 'natron key list' shows each key's state.", text)
	case s.out.Format != "":
		return s.out.Print(value.MapOf())
	}
	return s.out.Text(output.Plain, text)
}

// preview shows what is about to change. If the output is for a program, it does so only
// when there is a question to ask, and beside that question.
func (s *session) preview(heading string, show func(view *session) error) error {
	view := *s
	if s.out.Format != "" {
		if s.Bool("yes") {
			return nil
		}
		view.out = &cli.Printer{Printer: output.Printer{Out: s.App.ErrWriter}}
	}
	if err := view.out.Text(output.Plain, heading); err != nil {
		return err
	}
	return show(&view)
}

// confirm asks unless --yes was given. The end of the input is never a yes.
func (s *session) confirm(byDefault bool) error {
	if s.Bool("yes") {
		return nil
	}
	question := "Proceed? [N/y] "
	if byDefault {
		question = "Proceed? [n/Y] "
	}
	if _, err := fmt.Fprint(s.App.ErrWriter, question); err != nil {
		return err
	}
	// A read from a terminal cannot be cancelled, so after an interrupt this ends with the process.
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.App.Reader).ReadString('\n')
		typed <- line
	}()
	select {
	case <-s.Done():
		return s.Err()
	case line := <-typed:
		answer := strings.ToLower(strings.TrimSpace(line))
		if line == "" {
			return errors.New("got no answer, and changed nothing: --yes does not ask")
		} else if strings.HasPrefix(answer, "y") || answer == "" && byDefault {
			return nil
		}
		return cli.Failf(cli.ExitFailure, "changed nothing")
	}
}

func (s *session) report(l trust.Listing, shown int) error {
	for i, key := range l.Keys {
		if s.verb != "delete" {
			l.Keys[i].State = keys.State(s.past())
		}
		if s.out.Format == "" {
			if err := s.out.Text(output.Plain, fmt.Sprintf("Key for minion %s %s.", key.ID, s.past())); err != nil {
				return err
			}
		}
	}
	if s.out.Format != "" {
		if err := s.printKeys(l.Keys, nil); err != nil {
			return err
		}
	}
	if !l.Success {
		return problemsOf(l)
	} else if len(l.Keys) < shown {
		return fmt.Errorf("%d of the keys changed after they were shown, and were left alone", shown-len(l.Keys))
	}
	return nil
}

func (s *session) rotateCA() error {
	if s.cfg.External() {
		_, _ = fmt.Fprintln(s.App.ErrWriter, "Minions will be cut off until the NATS servers have the new CA: then run `natron nats-config`, copy its files to them, and reload them.")
	}
	if !s.Bool("yes") {
		_, _ = fmt.Fprintln(s.App.ErrWriter, "Every minion will reconnect and renew its certificate. Whatever else trusts the CA, such as Vault, will need the new ca.crt.")
	}
	if err := s.confirm(false); err != nil {
		return err
	}
	l, err := s.listing("key.rotate_ca")
	if err != nil {
		return err
	}
	l.CA.ID, l.CA.State = caAlias, local
	return s.printKeys([]trust.KeyInfo{l.CA}, fingerprint)
}
