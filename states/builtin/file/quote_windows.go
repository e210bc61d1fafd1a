package file

import "github.com/natron-cm/natron/internal/host/command"

func quoteForShell(path string) (string, error) { return command.QuoteForCmd(path) }
