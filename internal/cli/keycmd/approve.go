package keycmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/trust"
)

func (s *session) changes() error {
	l, err := s.listing("key.changes", "match", s.match())
	if err != nil {
		return err
	}
	return errors.Join(s.printChanges(l.Keys), problemsOf(l))
}

// approve shows how the grains differ, asks, and approves only what it showed.
func (s *session) approve() error {
	shown, err := s.listing("key.changes", "match", s.match())
	if err != nil {
		return err
	}
	if len(shown.Keys) == 0 && shown.Success {
		return cli.Failf(cli.ExitNoMatch, "no accepted minion that matches %s has grains to approve", s.match())
	}
	err = s.preview("The following grains are going to be approved:", func(view *session) error { return view.printChanges(shown.Keys) })
	if err != nil {
		return err
	}
	if err := s.confirm(false); err != nil {
		return err
	}
	l, err := s.listing("key.approve", "match", s.match(), "tags", tagsOf(shown.Keys))
	if err != nil {
		return err
	}
	if s.out.Format != "" {
		err = s.printChanges(l.Keys)
	} else {
		for _, key := range l.Keys {
			err = errors.Join(err, s.out.Text(output.Plain, fmt.Sprintf("Grains of minion %s approved.", key.ID)))
		}
	}
	if missed := len(shown.Keys) - len(l.Keys); missed > 0 && l.Success {
		return fmt.Errorf("the grains of %d of the minions changed again after they were shown, and were left alone", missed)
	}
	return errors.Join(err, problemsOf(l))
}

func problemsOf(l trust.Listing) error {
	if l.Success {
		return nil
	}
	return errors.New(strings.Join(l.Problems, "\n"))
}

func (s *session) printChanges(listed []trust.KeyInfo) error {
	if s.out.Format != "" {
		document := value.NewMap(len(listed))
		for _, key := range listed {
			changes := value.NewList()
			for _, c := range key.Changes {
				changes.Append(value.MapOf("grain", c.Grain, "approved", c.Approved, "claimed", c.Claimed))
			}
			document.Set(key.ID, changes)
		}
		return s.out.Print(document)
	}
	for _, key := range listed {
		lines := []string{key.ID}
		for _, c := range key.Changes {
			lines = append(lines, fmt.Sprintf("    %s: %s -> %s", c.Grain, c.Approved, c.Claimed))
		}
		for _, line := range lines {
			if err := s.out.Text(output.Plain, line); err != nil {
				return err
			}
		}
	}
	return nil
}
