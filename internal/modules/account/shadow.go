package account

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/value"
)

// ShadowInfo gives a user's password hash and its limits. All are empty if there is no such user.
type ShadowInfo struct{ Named }

// Call implements call.Query.
func (f ShadowInfo) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	entry, found, err := accounts.LookupShadow(s.Host, f.Name)
	info := value.MapOf("name", entry.Name, "passwd", entry.Hash)
	for _, limit := range accounts.Limits(s.Host.Platform) {
		if info.Set(string(limit), ""); found {
			info.Set(string(limit), entry.Limits[limit])
		}
	}
	return info, err
}

// GenPassword hashes a password for shadow.set_password or user.present.
type GenPassword struct {
	Password  args.Text `arg:"password,required,secret"`   // The password in clear.
	Salt      args.Text `arg:"crypt_salt"`                 // The salt; a random one by default.
	Algorithm string    `arg:"algorithm" default:"sha512"` // One of sha512, sha256, md5 and blowfish.
}

// Call implements call.Query.
func (f GenPassword) Call(_ context.Context, _ *call.Scope) (value.Value, error) {
	return accounts.HashPassword(string(f.Password), f.Algorithm, string(f.Salt))
}

// SetPassword sets a user's password hash.
type SetPassword struct {
	Named
	Hash args.Text `arg:"password,required,secret"` // The hash, as crypt(3) writes it. On Windows, the password itself.
}

// Run implements call.Action.
func (f SetPassword) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetHash{Name: f.Name, Hash: string(f.Hash)})
}

// DelPassword lets a user in without a password.
type DelPassword struct{ Named }

// Run implements call.Action.
func (f DelPassword) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetHash{Name: f.Name})
}

// LockPassword locks a user's password.
type LockPassword struct{ Named }

// Run implements call.Action.
func (f LockPassword) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetLock{Name: f.Name, Locked: true})
}

// UnlockPassword unlocks a user's password.
type UnlockPassword struct{ Named }

// Run implements call.Action.
func (f UnlockPassword) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetLock{Name: f.Name})
}

// SetDate sets when a password last changed, in days since 1970.
type SetDate struct {
	Named
	To int `arg:"date,required"` // The number.
}

// Run implements call.Action.
func (f SetDate) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetLimit{Name: f.Name, Limit: accounts.LastChange, To: f.To})
}

// SetMindays sets the days before a password may change again.
type SetMindays struct {
	Named
	To int `arg:"mindays,required"` // The number.
}

// Run implements call.Action.
func (f SetMindays) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetLimit{Name: f.Name, Limit: accounts.MinDays, To: f.To})
}

// SetMaxdays sets the days before a password must change.
type SetMaxdays struct {
	Named
	To int `arg:"maxdays,required"` // The number.
}

// Run implements call.Action.
func (f SetMaxdays) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetLimit{Name: f.Name, Limit: accounts.MaxDays, To: f.To})
}

// SetWarndays sets the days of warning before a password expires.
type SetWarndays struct {
	Named
	To int `arg:"warndays,required"` // The number.
}

// Run implements call.Action.
func (f SetWarndays) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetLimit{Name: f.Name, Limit: accounts.WarnDays, To: f.To})
}

// SetInactdays sets the days from a password's expiry until the account is locked.
type SetInactdays struct {
	Named
	To int `arg:"inactdays,required"` // The number.
}

// Run implements call.Action.
func (f SetInactdays) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetLimit{Name: f.Name, Limit: accounts.InactDays, To: f.To})
}

// SetExpire sets when an account expires, in days since 1970 (seconds on FreeBSD); -1 is never.
type SetExpire struct {
	Named
	To int `arg:"expire,required"` // The number.
}

// Run implements call.Action.
func (f SetExpire) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return apply(ctx, w, accounts.SetLimit{Name: f.Name, Limit: accounts.Expire, To: f.To})
}
