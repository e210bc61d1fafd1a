// Package account owns the user.*, group.* and shadow.* functions.
package account

import (
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[UserInfo]("user.info"),
		call.Observer[UserGetent]("user.getent"),
		call.Observer[ListUsers]("user.list_users"),
		call.Observer[ListGroups]("user.list_groups"),
		call.Observer[PrimaryGroup]("user.primary_group"),
		call.Observer[GroupInfo]("group.info"),
		call.Observer[GroupGetent]("group.getent"),
		call.Observer[ShadowInfo]("shadow.info"),
		call.Observer[GenPassword]("shadow.gen_password"),
		call.Observer[UserSID]("user.get_user_sid"),
		call.Observer[GroupNames]("group.list_groups"),
		call.Changer[UserUpdate]("user.update"),
		call.Changer[SetPassword]("user.setpassword"),
		call.Changer[AddGroup]("user.addgroup"),
		call.Changer[RemoveGroup]("user.removegroup"),
		call.Changer[UserAdd]("user.add"),
		call.Changer[UserDelete]("user.delete"),
		call.Changer[Rename]("user.rename"),
		call.Changer[Chuid]("user.chuid"),
		call.Changer[Chgid]("user.chgid"),
		call.Changer[Chshell]("user.chshell"),
		call.Changer[Chhome]("user.chhome"),
		call.Changer[Chgroups]("user.chgroups"),
		call.Changer[Chfullname]("user.chfullname"),
		call.Changer[Chroomnumber]("user.chroomnumber"),
		call.Changer[Chworkphone]("user.chworkphone"),
		call.Changer[Chhomephone]("user.chhomephone"),
		call.Changer[Chother]("user.chother"),
		call.Changer[GroupAdd]("group.add"),
		call.Changer[GroupDelete]("group.delete"),
		call.Changer[GroupChgid]("group.chgid"),
		call.Changer[AddUser]("group.adduser"),
		call.Changer[DelUser]("group.deluser"),
		call.Changer[Members]("group.members"),
		call.Changer[SetPassword]("shadow.set_password"),
		call.Changer[DelPassword]("shadow.del_password"),
		call.Changer[LockPassword]("shadow.lock_password"),
		call.Changer[UnlockPassword]("shadow.unlock_password"),
		call.Changer[SetDate]("shadow.set_date"),
		call.Changer[SetMindays]("shadow.set_mindays"),
		call.Changer[SetMaxdays]("shadow.set_maxdays"),
		call.Changer[SetWarndays]("shadow.set_warndays"),
		call.Changer[SetInactdays]("shadow.set_inactdays"),
		call.Changer[SetExpire]("shadow.set_expire"),
	}
}

// Named is the argument that names a user or group.
type Named struct {
	Name string   `arg:"name,required"` // Its name.
	_    struct{} `unsupported:"root,local"`
}

func apply(ctx context.Context, w host.Writer, changes ...accounts.Change) (value.Value, error) {
	if win32.Is(w.Reader) && len(changes) == 1 {
		return applyOnWindows(ctx, w, changes[0])
	}
	return true, accounts.Apply(ctx, w, changes...)
}

// List is names, given as a list or as text with commas.
type List []string

// DecodeArg implements args.Decoder.
func (l *List) DecodeArg(v value.Value, _ string) error {
	items, isList := value.Sequence(v)
	if !isList {
		items = []value.Value{v}
	}
	for _, item := range items {
		for name := range strings.SplitSeq(value.Str(item), ",") {
			if name = strings.TrimSpace(name); name != "" {
				*l = append(*l, name)
			}
		}
	}
	return nil
}
