package winservice

import "strings"

const (
	// eventID is among those for which EventCreate.exe's message table shows the text as it is.
	eventID = 1
	// maxEvent is ReportEvent's limit for a string.
	maxEvent = 31839
)

// events takes one log record in each Write, as text or as JSON.
type events struct {
	log interface {
		Info(id uint32, text string) error
		Warning(id uint32, text string) error
		Error(id uint32, text string) error
	}
}

func (e events) Write(record []byte) (int, error) {
	text, report := eventText(string(record)), e.log.Info
	// Only the time comes before the level.
	_, level, _ := strings.Cut(text, "level")
	if level = strings.TrimLeft(level, `=":`); strings.HasPrefix(level, "ERROR") {
		report = e.log.Error
	} else if strings.HasPrefix(level, "WARN") {
		report = e.log.Warning
	}
	return len(record), report(eventID, text)
}

// eventText keeps Event Viewer from taking %1 for an insertion, with a space of no width.
func eventText(text string) string {
	text = strings.NewReplacer("\x00", " ", "%", "%\u200b").Replace(text)
	return strings.ToValidUTF8(strings.TrimSpace(text[:min(len(text), maxEvent)]), "")
}
