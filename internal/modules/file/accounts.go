package file

import (
	"context"
	"strconv"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/builtin/file"
)

// UIDToUser returns the name of the user with an id, or else the id.
type UIDToUser struct {
	UID int `arg:"uid,required"` // The id.
}

// Call implements call.Query.
func (f UIDToUser) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	user, found, err := accounts.UserByID(ctx, s.Host, f.UID)
	if !found {
		return f.UID, err
	}
	return user.Name, nil
}

// GIDToGroup returns the name of the group with an id, or else the id.
type GIDToGroup struct {
	GID string `arg:"gid,required"` // The id.
}

// Call implements call.Query.
func (f GIDToGroup) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	id, err := strconv.Atoi(f.GID)
	if err != nil {
		group, _, err := accounts.LookupGroup(ctx, s.Host, f.GID)
		return group.Name, err
	}
	group, found, err := accounts.GroupByID(ctx, s.Host, id)
	if !found {
		return id, err
	}
	return group.Name, nil
}

// UserToUID returns a user's id, or an empty string if there is no such user.
type UserToUID struct {
	User string `arg:"user,required"` // The user's name.
}

// Call implements call.Query.
func (f UserToUID) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	a, err := file.Owner{User: f.User}.Attributes(ctx, s.Host, nil)
	if a.Access != nil {
		return string(a.Access.Owner), err
	}
	return idOrEmpty(a.UID, err)
}

// GroupToGID returns a group's id, or an empty string if there is no such group.
type GroupToGID struct {
	Group string `arg:"group"` // The group's name.
}

// Call implements call.Query.
func (f GroupToGID) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return UserToUID{f.Group}.Call(ctx, s)
	}
	a, err := file.Owner{Group: f.Group}.Attributes(ctx, s.Host, nil)
	return idOrEmpty(a.GID, err)
}

func idOrEmpty(id *int, err error) (value.Value, error) {
	if host.IsAbsent(err) || err == nil && id == nil {
		return "", nil
	} else if err != nil {
		return nil, err
	}
	return *id, nil
}
