package cli

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/natron-cm/natron/internal/config"
)

// NewLogger logs to stderr and, if toFile, to log_file, which stays open as long as the process.
// It starts with the configuration's warnings.
func NewLogger(cfg *config.Common, stderr io.Writer, toFile bool) *slog.Logger {
	console := &slog.HandlerOptions{Level: cfg.LogLevel}
	if !toFile {
		console.ReplaceAttr = dropTime
	}
	log := slog.New(slog.NewTextHandler(stderr, console))
	if toFile {
		if file, err := openLog(cfg.LogFile); err != nil {
			log.Warn("cannot write to log_file", "error", err)
		} else {
			options := &slog.HandlerOptions{Level: cmp.Or(cfg.FileLevel, &cfg.LogLevel)}
			log = slog.New(slog.NewMultiHandler(log.Handler(), slog.NewTextHandler(file, options)))
		}
	}
	for _, warning := range cfg.Warnings {
		log.Warn(warning.Error())
	}
	return log
}

func dropTime(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return attr
}

func openLog(path string) (*os.File, error) {
	if err := makeParent(path); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// makeParent makes folders such as /var/log, which are not Natron's alone.
func makeParent(path string) error { return os.MkdirAll(filepath.Dir(path), 0o755) }
