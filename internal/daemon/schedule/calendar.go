package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

func (j *Job) addCron(expression string) error {
	if strings.Contains(expression, "TZ=") && !strings.Contains(expression, " ") { // The library panics on a zone alone.
		return errors.New("cron: a time zone needs a schedule after it")
	}
	times, err := cron.ParseStandard(expression)
	if err != nil {
		return fmt.Errorf("cron: %w", err)
	}
	if times.Next(time.Now()).IsZero() {
		return fmt.Errorf("cron: %q never comes", expression)
	}
	j.times = append(j.times, times)
	return nil
}

func (j *Job) readWhen() error {
	for _, when := range j.When {
		expression, ok := whenAsCron(string(when))
		if !ok {
			return fmt.Errorf("when: want a time such as 5:00pm or Monday 17:00, not %q", when)
		}
		if err := j.addCron(expression); err != nil {
			return err
		}
	}
	return nil
}

func whenAsCron(when string) (expression string, ok bool) {
	words, day := strings.Fields(strings.ToLower(when)), "*"
	for d := time.Sunday; d <= time.Saturday && len(words) > 1; d++ {
		if name := strings.ToLower(d.String()); words[0] == name || words[0] == name[:3] {
			words, day = words[1:], name[:3]
			break
		}
	}
	for _, layout := range []string{"3:04pm", "3pm", "15:04"} {
		if t, err := time.Parse(layout, strings.Join(words, "")); err == nil {
			return fmt.Sprintf("%d %d * * %s", t.Minute(), t.Hour(), day), true
		}
	}
	return "", false
}
