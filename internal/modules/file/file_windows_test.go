package file

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
)

func TestAttributesAndOwnersOnWindows(t *testing.T) {
	s := calltest.New(t, nil, Functions())
	calltest.WriteFiles(t, s.Grains.Text("work"), map[string]string{"файл": "x"})
	calltest.Expect(t, s, strings.ReplaceAll(`
		file.set_attributes @ hidden=True readonly=True => True
		file.set_attributes @ readonly=False => True
		file.get_attributes @ => {'archive': True, 'reparsePoint': False, 'compressed': False, 'directory': False, 'encrypted': False, 'hidden': True, 'normal': False, 'notIndexed': False, 'offline': False, 'readonly': False, 'system': False, 'temporary': False, 'symbolicLink': False}
		file.set_attributes @ normal=True hidden=True => ERROR cannot be combined
		file.set_mode @ 644 => ERROR not supported on Windows
		file.chgrp @ Users => ERROR not supported on Windows
		file.user_to_uid Administrators => 'S-1-5-32-544'
	`, "@", s.Grains.Text("work")+`\файл`))
}
