//go:build unix

package file_test

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/modules/cp"
	"github.com/natron-cm/natron/internal/modules/file"
	"github.com/natron-cm/natron/internal/value"
)

func TestFileAndCpFunctionsAnswerAsSaltsDo(t *testing.T) {
	s := calltest.New(t, map[string]string{"a/init.sls": "", "a/b.sls": "", "t": "{{ 1 + 1 }}"}, file.Functions(), cp.Functions())
	work := s.Grains.Text("work")
	for _, step := range [][2]string{
		{"file.dirname /a/b/", "/a/b"}, {"file.dirname /a", "/"}, {"file.dirname a", ""}, {"file.basename /a/", ""},
		{"file.join a /b c", "/b/c"}, {"file.mkdir ~/d", "True"}, {"file.directory_exists ~/d", "True"}, {"file.file_exists ~/d", "False"},
		{"file.write ~/d/f a b", `Wrote 2 lines to "~/d/f"`}, {"file.append ~/d/f c", `Wrote 1 lines to "~/d/f"`},
		{"file.replace ~/d/f ^b x", "--- \n+++ \n@@ -1,3 +1,3 @@\n a\n-b\n+x\n c\n"}, {"file.comment ~/d/f nowhere", "False"},
		{"file.search ~/d/f ^x$", "True"}, {"file.set_mode ~/d/f 600", "0600"}, {"file.copy ~/d/f ~/g", "True"}, {"file.get_mode ~/g", "0600"},
		{"file.copy ~/d/f ~/g /tmp/checked", "True"},
		{"file.symlink g ~/l", "True"}, {"file.read ~/l", "a\nx\nc\n"}, {"file.find ~/d", "['~/d', '~/d/f', '~/d/f.bak']"},
		{"file.remove ~/d", "True"}, {"file.remove ~/d", "False"}, {"file.user_to_uid no-such-user", ""},
		{"cp.list_states", "['a', 'a.b']"}, {"cp.list_master base a/b", "['a/b.sls']"}, {"cp.get_file_str salt://gone", "False"},
		{"cp.get_template salt://t ~/t", "~/t"}, {"file.read ~/t", "2"}, {"cp.get_dir salt://a ~", "['~/a/b.sls', '~/a/init.sls']"},
		{"cp.is_cached salt://t", ""},
	} {
		words := strings.Fields(strings.ReplaceAll(step[0], "~", work))
		result, err := s.Invoke(t.Context(), call.Request{Function: words[0], Args: value.ListOf(words[1:]).Items})
		if got := strings.ReplaceAll(value.Str(result.Value), work, "~"); err != nil || got != step[1] {
			t.Errorf("%s: got %q (%v), want %q", step[0], got, err, step[1])
		}
	}
}
