package builtin

import (
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/group"
	"github.com/natron-cm/natron/states/builtin/pkg"
	"github.com/natron-cm/natron/states/builtin/pkgrepo"
	"github.com/natron-cm/natron/states/builtin/service"
	"github.com/natron-cm/natron/states/builtin/ssh"
	"github.com/natron-cm/natron/states/builtin/user"
)

func systemTypes() [][]states.Type {
	return [][]states.Type{group.Types(), pkg.Types(), pkgrepo.Types(), service.Types(), ssh.Types(), user.Types()}
}
