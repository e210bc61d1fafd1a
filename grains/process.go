package grains

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/value"
)

func process(g *value.Map) {
	cwd, _ := os.Getwd()
	path := strings.TrimSpace(os.Getenv("PATH"))
	setAll(g, "cwd", cwd, "pid", os.Getpid(), "path", path, "systempath", value.ListOf(filepath.SplitList(path)))
}

func locale(g *value.Map) {
	if g.Has("locale_info") { // The platform has its own.
		return
	}
	name, _, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "C"), "@")
	language, encoding, _ := strings.Cut(name, ".")
	if language == "C" || language == "POSIX" {
		language = "en_US" // As Python reports the C locale.
	}
	if encoding == "" || strings.EqualFold(encoding, "utf8") {
		encoding = "UTF-8"
	}
	zone, _ := time.Now().Zone()
	g.Set("locale_info", value.MapOf("defaultlanguage", language, "defaultencoding", encoding, "detectedencoding", "utf-8", "timezone", zone))
}

// compatibility names the Salt and Python whose behaviour Natron follows: formulas choose their syntax by these.
func compatibility(g *value.Map) {
	setAll(g, "saltversion", "3006.0", "saltversioninfo", value.NewList(3006, 0), "pythonversion", value.NewList(3, 10, 0, "final", 0))
}
