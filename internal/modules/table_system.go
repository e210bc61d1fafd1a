package modules

import (
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/account"
	"github.com/natron-cm/natron/internal/modules/pkg"
	"github.com/natron-cm/natron/internal/modules/service"
	"github.com/natron-cm/natron/internal/modules/ssh"
)

func systemFunctions() [][]call.Function {
	return [][]call.Function{account.Functions(), pkg.Functions(), service.Functions(), ssh.Functions()}
}
