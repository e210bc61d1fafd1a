package file

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// WhenMissing says what an edit does about a file that is not there.
type WhenMissing int

// What an edit can do about a missing file.
const (
	Fail WhenMissing = iota
	Ignore
	Create
	CreateWithParents
)

func ignoredIf(ignore bool) WhenMissing {
	if ignore {
		return Ignore
	}
	return Fail
}

// Editing is a change to the text of a file, which is then replaced in one step. A link is followed.
type Editing struct {
	Name     string
	Missing  WhenMissing
	Backup   Suffix
	HideDiff bool
	// Raw lets Change see CRLF line ends and a byte order mark.
	Raw    bool
	Change func(text string) (string, error)

	// backupKeepsOwner is for blockreplace. Salt's other edits leave their backup to the minion's account.
	backupKeepsOwner bool

	owner      Owner
	attributes files.Attributes
}

// Plan has one step, whose changes hold the diff, or none.
func (e Editing) Plan(ctx context.Context, s *call.Scope) (states.Plan, error) {
	h := s.Host
	t, err := targetNamed(ctx, h, e.Name)
	if err != nil {
		return states.Plan{}, err
	}
	switch {
	case !t.found && e.Missing == Ignore:
		return unchanged("No changes needed to be made")
	case !t.found && e.Missing == Fail:
		return states.Plan{}, host.Absentf("%s: file not found", e.Name)
	}
	before, after, err := e.texts(ctx, h, t)
	if err != nil {
		return states.Plan{}, err
	}
	p := placement{target: t, secrets: s.Secrets, owner: e.owner, attributes: e.attributes}
	u := update{}
	if t.found && before == after {
		u = p.keepContent()
	} else if u, err = e.rewrite(ctx, h, &p, files.Text(before), files.Text(after)); err != nil {
		return states.Plan{}, err
	}
	if u.described == nil {
		return unchanged("No changes needed to be made")
	}
	plan := Doing(u.described, "Changes were made", "Changes would be made", u.change)
	plan.Steps[0].Preview = u.preview
	return plan, nil
}

func (e Editing) texts(ctx context.Context, h host.Reader, t target) (before, after string, err error) {
	if err := t.refuseUnlessReplaceable(); err != nil {
		return "", "", err
	}
	if t.found {
		reading, err := t.content(h).ReadText(ctx, h, t.path)
		if err != nil {
			return "", "", err
		}
		if before = reading.Text; edit.IsBinary(before) {
			return "", "", fmt.Errorf("Cannot edit %s: it is a binary or UTF-16 file", e.Name)
		}
	}
	if e.Raw {
		after, err = e.Change(before)
	} else {
		after, err = edit.Cleanly(before, e.Change)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", e.Name, err)
	}
	return before, after, err
}

func (e Editing) rewrite(ctx context.Context, h host.Reader, p *placement, before, after files.Content) (u update, err error) {
	diff, err := edit.Diff(ctx, p.secrets, before, after, !e.HideDiff)
	if err != nil {
		return u, err
	}
	prepare := files.Sequence()
	if !p.found {
		e.attributes = privateIfSecret(p.secrets, after.InMemory(), e.attributes)
		p.info, u.preview = ownFile(), value.MapOf("new", e.Name)
		prepare, err = parentsOf(h, p.path, e.Missing == CreateWithParents, files.Attributes{})
	} else if e.Backup != "" {
		prepare = files.Put(p.path+string(e.Backup), before, e.backupAttributes(p.info))
	}
	u.described = e.owner.describe(value.MapOf("diff", diff), e.attributes.Differing(p.info))
	u.described.Update(e.attributes.AccessChanges(p.info))
	u.change = files.Sequence(prepare, files.Put(p.path, after, e.attributes))
	return u, err
}

func (e Editing) backupAttributes(original files.Info) files.Attributes {
	if !e.backupKeepsOwner && os.Geteuid() == 0 && (original.UID != 0 || original.GID != os.Getegid()) {
		original.UID, original.GID = 0, os.Getegid()
		original.Mode &^= fs.ModeSetuid | fs.ModeSetgid // Or a user's script would become one that runs as root.
	}
	return original.Attributes()
}
