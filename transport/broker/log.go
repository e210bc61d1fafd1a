package broker

import (
	"fmt"
	"log/slog"
	"strings"
)

// serverLog passes on what nats-server says. Most of it is about clients that hung up or
// were refused, which any port scan provokes, so only refused subjects and overload are warnings.
type serverLog struct {
	log   *slog.Logger
	fatal chan error
}

func (l *serverLog) Tracef(string, ...any)           {}
func (l *serverLog) Debugf(string, ...any)           {}
func (l *serverLog) Noticef(format string, v ...any) { l.Warnf(format, v...) }
func (l *serverLog) Errorf(format string, v ...any)  { l.Warnf(format, v...) }

func (l *serverLog) Warnf(format string, v ...any) {
	said := fmt.Sprintf(format, v...)
	for _, serious := range []string{"Violation", "Slow Consumer", "Accept Error", errOtherCluster.Error(), "Duplicate Server Name", "duplicate server name", "does not match", "out of", "Critical"} {
		if strings.Contains(said, serious) {
			l.log.Warn("the broker reports trouble", "detail", said)
			return
		}
	}
	l.log.Debug("broker", "detail", said)
}

func (l *serverLog) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}
