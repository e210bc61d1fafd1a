package builtin

import (
	"os"

	"github.com/natron-cm/natron/internal/value"
)

// PageSize adds the size in bytes of a page of memory.
func PageSize(g *value.Map) { g.Set("page_size", os.Getpagesize()) }
