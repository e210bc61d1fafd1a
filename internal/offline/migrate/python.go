package migrate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/plugin/python"
)

// python reports what the trees' Python needs and would not get.
func (s *survey) python(ctx context.Context, files []*diag.File) {
	if len(files) == 0 {
		return
	}
	var sources, own []string
	for _, file := range files {
		sources = append(sources, strings.TrimPrefix(file.Text, "\ufeff"))
		own = append(own, strings.TrimSuffix(path.Base(file.Name), ".py"), path.Base(path.Dir(file.Name)))
	}
	needs, err := python.Survey(ctx, s.interpreter, sources)
	if err != nil {
		for _, file := range files {
			s.add(Unchecked, "import", diag.Pos{File: file}, "Python is needed to read it: "+err.Error())
		}
	}
	for _, need := range needs {
		switch pos := (diag.Pos{File: files[need.Source], Line: need.Line}); {
		case need.Kind == python.Syntax:
			s.add(Blocked, "syntax", pos, need.Text)
		case need.Kind == python.SaltName && !python.Has(need.Text):
			s.add(Blocked, "import", pos, "the Python bridge does not have "+need.Text)
		case need.Kind == python.Library && !slices.Contains(own, need.Text):
			s.add(Unchecked, "import", pos, "hosts need the Python library "+need.Text+", which this machine lacks")
		}
	}
}
