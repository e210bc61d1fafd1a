package files

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/natron-cm/natron/internal/host"
)

// Copying copies a file, a link, or a folder with all that is in it, following no link.
type Copying struct {
	From, To string
	// Attributes gives each copy's owner and mode. If it is nil, they are the original's.
	Attributes func(path string, original Info) Attributes
}

// copied is one thing to copy.
type copied struct {
	from, to   string
	info       Info
	attributes Attributes
}

func (c Copying) list(h host.Reader) ([]copied, error) {
	var all []copied
	err := WalkFrom(h, c.From, func(path string, info Info) error {
		relative, err := filepath.Rel(c.From, path)
		item := copied{path, filepath.Join(c.To, relative), info, info.Attributes()}
		if c.Attributes != nil {
			item.attributes = c.Attributes(path, info)
		}
		all = append(all, item)
		return err
	})
	return all, err
}

// Change returns the change that makes the copy. A folder that is already there is added to.
func (c Copying) Change(h host.Reader) (Change, error) {
	all, err := c.list(h)
	if err != nil {
		return Change{}, err
	}
	var folders, leaves []Change
	for _, item := range all {
		switch {
		case item.info.IsDir():
			folders = append(folders, MkdirAll(item.to, item.attributes))
		case item.info.IsRegular():
			leaves = append(leaves, Put(item.to, ContentOf(h, item.from, item.info), item.attributes))
		case item.info.IsLink():
			target, err := Readlink(h, item.from)
			if err != nil {
				return Change{}, err
			}
			leaves = append(leaves, Symlink(item.to, target, item.attributes))
		default:
			return Change{}, errors.New(item.from + " is a special file, and cannot be copied")
		}
	}
	return Sequence(Sequence(folders...), Together(leaves...)), nil
}

// IsDone reports whether the destination is just what the copy would be.
func (c Copying) IsDone(ctx context.Context, h host.Reader) (bool, error) {
	all, err := c.list(h)
	if err != nil {
		return false, err
	}
	for _, item := range all {
		if same, err := item.isDone(ctx, h); !same || err != nil {
			return false, err
		}
	}
	present := 0
	err = WalkFrom(h, c.To, func(string, Info) error {
		present++
		return nil
	})
	return present == len(all), err
}

func (c copied) isDone(ctx context.Context, h host.Reader) (bool, error) {
	have, found, err := Look(h, c.to)
	switch {
	case !found || have.Mode.Type() != c.info.Mode.Type() || !c.attributes.Differing(have).IsZero():
		return false, err
	case have.IsRegular():
		return Holds(ctx, h, c.to, have, ContentOf(h, c.from, c.info))
	case have.IsLink():
		want, wantErr := Readlink(h, c.from)
		text, err := Readlink(h, c.to)
		return text == want, errors.Join(wantErr, err)
	}
	return true, nil
}
