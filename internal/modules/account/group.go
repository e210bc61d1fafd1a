package account

import (
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/windows/sam"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// GroupInfo describes a group. It is empty if there is none of that name.
type GroupInfo struct{ Named }

// Call implements call.Query.
func (f GroupInfo) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if win32.Is(s.Host) {
		return windowsGroupInfo(s.Host, f.Name)
	}
	return accounts.GroupInfo(ctx, s.Host, f.Name)
}

// GroupGetent describes every group.
type GroupGetent struct{}

// Call implements call.Query.
func (GroupGetent) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if win32.Is(s.Host) {
		return describeAll(s.Host, sam.GroupNames, windowsGroupInfo)
	}
	groups, err := accounts.Groups(ctx, s.Host)
	all := value.NewList()
	for _, g := range groups {
		all.Append(g.Info())
	}
	return all, err
}

// GroupAdd creates a group.
type GroupAdd struct {
	Named
	GID       *int `arg:"gid"`        // Numeric id.
	System    bool `arg:"system"`     // Pick the id from the system range.
	NonUnique bool `arg:"non_unique"` // Allow a gid that another group has.
}

// Run implements call.Action.
func (f GroupAdd) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.AddGroup{Name: f.Name, GID: f.GID, System: f.System, NonUnique: f.NonUnique})
}

// GroupDelete removes a group.
type GroupDelete struct{ Named }

// Run implements call.Action.
func (f GroupDelete) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.DeleteGroup{Name: f.Name})
}

// GroupChgid changes a group's id.
type GroupChgid struct {
	Named
	GID       int  `arg:"gid,required"` // The new id.
	NonUnique bool `arg:"non_unique"`   // Allow a gid that another group has.
}

// Run implements call.Action.
func (f GroupChgid) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetGID{Name: f.Name, GID: f.GID, NonUnique: f.NonUnique})
}

// AddUser puts a user in a group.
type AddUser struct {
	Named
	User string `arg:"username,required"` // The user.
}

// Run implements call.Action.
func (f AddUser) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetMember{Group: f.Name, User: f.User, Member: true})
}

// DelUser takes a user out of a group.
type DelUser struct {
	Named
	User string `arg:"username,required"` // The user.
}

// Run implements call.Action.
func (f DelUser) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	if win32.Is(w.Reader) {
		return apply(ctx, w, accounts.SetMember{Group: f.Name, User: f.User})
	}
	g, err := accounts.RequireGroup(ctx, w.Reader, f.Name)
	if err != nil || !slices.Contains(g.Members, f.User) {
		return true, err
	}
	return apply(ctx, w, accounts.SetMember{Group: f.Name, User: f.User})
}

// Members replaces a group's members.
type Members struct {
	Named
	Members List `arg:"members_list,required"` // The users.
}

// Run implements call.Action.
func (f Members) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	if win32.Is(w.Reader) {
		return editMembers(ctx, w, f.Name, f.Members, func(_ sam.Group, sids []security.SID) []security.SID { return sids })
	}
	g, err := accounts.RequireGroup(ctx, w.Reader, f.Name)
	if err != nil {
		return nil, err
	}
	return apply(ctx, w, accounts.MemberChanges(f.Name, g.Members, f.Members)...)
}
