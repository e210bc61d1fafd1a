package archive

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host/archive"
)

// options is what the command-line options of tar and unzip ask for. No program is run.
type options struct {
	archive.Selection
	noSameOwner bool
}

func parseOptions(words []string, isZip bool) (o options, err error) {
	// These letters choose a compression, which is detected, or ask for what is done anyway.
	letters := "xvfzjJap"
	if isZip {
		letters = "oq"
	}
	for i := 0; i < len(words); i++ {
		word := words[i]
		name, given, hasValue := strings.Cut(word, "=")
		if !hasValue && (name == "--strip-components" || name == "--strip" || name == "--exclude") && i+1 < len(words) {
			i++
			given = words[i]
		}
		switch name {
		case "--strip-components", "--strip":
			if o.Strip, err = strconv.Atoi(given); err != nil || o.Strip < 0 {
				return o, fmt.Errorf("%s needs a number, not %q", name, given)
			}
		case "--exclude":
			o.Exclude = append(o.Exclude, given)
		case "--no-same-owner":
			o.noSameOwner = true
		case "--gzip", "--gunzip", "--ungzip", "--bzip2", "--xz", "--lzma", "--zstd", "--auto-compress", "--extract", "--verbose",
			"--wildcards", "--overwrite", "--same-owner", "--same-permissions", "--preserve-permissions", "--no-overwrite-dir":
		default:
			if i > 0 && !strings.HasPrefix(word, "-") {
				o.Include = append(o.Include, word)
			} else if strings.Trim(strings.TrimPrefix(word, "-"), letters) != "" {
				return o, fmt.Errorf("the option %s is not implemented: Natron unpacks archives itself", word)
			}
		}
	}
	return o, nil
}
