// Package share owns the win_share.* functions.
package share

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/shares"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[List]("win_share.list"),
		call.Observer[Info]("win_share.info"),
		call.Changer[Set]("win_share.set"),
		call.Changer[Delete]("win_share.delete"),
	}
}

// Named is the argument that names a share.
type Named struct {
	Name string `arg:"name,required"` // The share's name.
}

// List names the host's SMB shares.
type List struct{}

// Call implements call.Query.
func (List) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	names, err := shares.Names(s.Host)
	return value.ListOf(names), err
}

// Info describes an SMB share. It is empty if there is none of that name.
type Info struct{ Named }

// Call implements call.Query.
func (f Info) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	share, err := shares.Find(s.Host, f.Name)
	if share == nil {
		return value.NewMap(0), err
	}
	info := share.Settings()
	if dacl := share.Security.DACL; dacl != nil && !dacl.Null {
		info.Set("access", value.ListOf(security.Texts(s.Host, security.Share, dacl.Entries)))
	}
	return info, nil
}

// Set creates or changes an SMB share, as win_share.present does, and gives what it changed.
type Set struct{ shares.Definition }

// Run implements call.Action.
func (f Set) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	update, err := f.Compare(w.Reader)
	if err != nil {
		return nil, err
	}
	return update.Changes, update.Apply(ctx, w)
}

// Delete removes an SMB share, and tells whether there was one. The folder stays.
type Delete struct{ Named }

// Run implements call.Action.
func (f Delete) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	share, err := shares.Find(w.Reader, f.Name)
	if share == nil {
		return false, err
	}
	return true, share.Delete().Apply(ctx, w)
}
