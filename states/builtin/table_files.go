package builtin

import (
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/acl"
	"github.com/natron-cm/natron/states/builtin/archive"
	"github.com/natron-cm/natron/states/builtin/file"
	"github.com/natron-cm/natron/states/builtin/ini"
	winacl "github.com/natron-cm/natron/states/builtin/windows/acl"
)

func filesTypes() [][]states.Type {
	return [][]states.Type{file.Types(), archive.Types(), ini.Types(), acl.Types(), winacl.Types()}
}
