package cli

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/files"
)

// NewLogger logs to stderr and, if toFile, to log_file.
// It starts with the configuration's warnings.
func NewLogger(cfg *config.Common, stderr io.Writer, toFile bool) *slog.Logger {
	console := &slog.HandlerOptions{Level: cfg.LogLevel}
	if !toFile {
		console.ReplaceAttr = dropTime
	}
	handler := func(w io.Writer, options *slog.HandlerOptions) slog.Handler {
		if cfg.LogFormat == "json" {
			return slog.NewJSONHandler(w, options)
		}
		return slog.NewTextHandler(w, options)
	}
	log := slog.New(handler(stderr, console))
	if toFile {
		file := logFile(cfg.LogFile)
		if _, err := file.Write(nil); err != nil {
			log.Warn("cannot write to log_file", "error", err)
		} else {
			log = slog.New(slog.NewMultiHandler(log.Handler(), handler(file, &slog.HandlerOptions{Level: cmp.Or(cfg.FileLevel, &cfg.LogLevel)})))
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

// logFile is opened for each record, so that it can be rotated by a rename, with no signal.
type logFile string

func (path logFile) Write(record []byte) (int, error) {
	if err := makeParent(string(path)); err != nil {
		return 0, err
	}
	return len(record), files.Append(string(path), record)
}

// makeParent makes folders such as /var/log, which are not Natron's alone.
func makeParent(path string) error { return os.MkdirAll(filepath.Dir(path), 0o755) }
