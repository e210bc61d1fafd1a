package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call/args"
)

// Trigger holds the arguments that say when a task runs.
type Trigger struct {
	Type          string    `arg:"trigger_type" choices:"Once,Daily,Weekly,Monthly,MonthlyDay,OnBoot,OnLogon,OnIdle,OnTaskCreation,OnSessionChange,Event"` // When it runs. If unset, only on demand.
	IsOn          bool      `arg:"trigger_enabled" default:"true"`                                                                                         // Whether the trigger is on.
	StartDate     args.Text `arg:"start_date"`                                                                                                             // The first day, such as 2030-12-31. By default, the day that the task is made.
	StartTime     args.Text `arg:"start_time"`                                                                                                             // The local time of day, such as 18:30. By default, midnight.
	EndDate       args.Text `arg:"end_date"`                                                                                                               // The day that the trigger expires.
	EndTime       args.Text `arg:"end_time"`                                                                                                               // The time on that day.
	RandomDelay   Span      `arg:"random_delay"`                                                                                                           // For Once and the calendar's types: wait up to so long.
	Delay         Span      `arg:"delay"`                                                                                                                  // For the other types but OnIdle: wait so long.
	RepeatEvery   Span      `arg:"repeat_interval"`                                                                                                        // Run it again at this interval, such as 15 minutes.
	RepeatFor     Span      `arg:"repeat_duration"`                                                                                                        // For so long. By default, for ever.
	StopAtEnd     bool      `arg:"repeat_stop_at_duration_end"`                                                                                            // Stop it when that has passed.
	DaysInterval  int       `arg:"days_interval" default:"1"`                                                                                              // Daily: every so many days.
	WeeksInterval int       `arg:"weeks_interval" default:"1"`                                                                                             // Weekly: every so many weeks.
	Weekdays      []string  `arg:"days_of_week"`                                                                                                           // Weekly and MonthlyDay: Monday to Sunday.
	Months        []string  `arg:"months_of_year"`                                                                                                         // Monthly and MonthlyDay: January to December. By default, all.
	Days          []string  `arg:"days_of_month"`                                                                                                          // Monthly: 1 to 31, or Last.
	LastDay       bool      `arg:"last_day_of_month"`                                                                                                      // Monthly: on the last day too.
	Weeks         []string  `arg:"weeks_of_month"`                                                                                                         // MonthlyDay: First, Second, Third, Fourth or Last.
	LastWeek      bool      `arg:"last_week_of_month"`                                                                                                     // MonthlyDay: in the last week too.
	Subscription  string    `arg:"subscription"`                                                                                                           // Event: the query, in XML.
	SessionUser   string    `arg:"session_user_name"`                                                                                                      // OnSessionChange and OnLogon: only for this user, as DOMAIN\name.
	StateChange   string    `arg:"state_change" choices:"ConsoleConnect,ConsoleDisconnect,RemoteConnect,RemoteDisconnect,SessionLock,SessionUnlock"`       // OnSessionChange: which change.
}

// triggerElements maps Salt's types to the schema's elements.
func triggerElements() map[string]string {
	return map[string]string{
		"Once": "TimeTrigger", "OnBoot": "BootTrigger", "OnLogon": "LogonTrigger", "OnIdle": "IdleTrigger", "Event": "EventTrigger",
		"OnTaskCreation": "RegistrationTrigger", "OnSessionChange": "SessionStateChangeTrigger",
		"Daily": "CalendarTrigger/ScheduleByDay", "Weekly": "CalendarTrigger/ScheduleByWeek",
		"Monthly": "CalendarTrigger/ScheduleByMonth", "MonthlyDay": "CalendarTrigger/ScheduleByMonthDayOfWeek",
	}
}

// reformat reads a date or time in one of Salt's forms; the first layout is the schema's. With no text it gives fallback.
func reformat(argument string, text args.Text, fallback string, layouts ...string) (string, error) {
	if text == "" {
		return fallback, nil
	}
	for _, layout := range layouts {
		if at, err := time.Parse(layout, strings.ToUpper(string(text))); err == nil {
			return at.Format(layouts[0]), nil
		}
	}
	return "", fmt.Errorf("%s: %q is not in a form such as %s", argument, text, layouts[0])
}

// boundary takes what is not given from has, so that a task does not differ from itself tomorrow.
func boundary(which string, date, clock args.Text, has string) (string, error) {
	hasDate, hasClock, _ := strings.Cut(has, "T")
	onDate, dateErr := reformat(which+"_date", date, cmp.Or(hasDate, time.Now().Format(time.DateOnly)),
		time.DateOnly, "2006-1-2", "1-2-06", "1-2-2006", "1/2/06", "1/2/2006", "2006/1/2")
	atClock, clockErr := reformat(which+"_time", clock, cmp.Or(hasClock, "00:00:00"), time.TimeOnly, "15:04", "3:04:05 PM", "3:04 PM")
	return onDate + "T" + atClock, errors.Join(dateErr, clockErr)
}

// misplaced names an argument that is given, but is not one of this type's.
func (t Trigger) misplaced() error {
	for _, rule := range []struct {
		argument string
		isGiven  bool
		types    string
	}{
		{"random_delay", t.RandomDelay != "", "Once Daily Weekly Monthly MonthlyDay"},
		{"delay", t.Delay != "", "OnBoot OnLogon OnTaskCreation OnSessionChange Event"},
		{"days_interval", t.DaysInterval != 1, "Daily"}, {"weeks_interval", t.WeeksInterval != 1, "Weekly"},
		{"days_of_week", len(t.Weekdays) > 0, "Weekly MonthlyDay"}, {"months_of_year", len(t.Months) > 0, "Monthly MonthlyDay"},
		{"days_of_month", len(t.Days) > 0 || t.LastDay, "Monthly"}, {"weeks_of_month", len(t.Weeks) > 0 || t.LastWeek, "MonthlyDay"},
		{"subscription", t.Subscription != "", "Event"}, {"state_change", t.StateChange != "", "OnSessionChange"},
		{"session_user_name", t.SessionUser != "", "OnSessionChange OnLogon"},
	} {
		isOwn := slices.Contains(strings.Fields(rule.types), t.Type)
		isNeeded := slices.Contains([]string{"days_of_week", "days_of_month", "weeks_of_month", "subscription", "state_change"}, rule.argument)
		if rule.isGiven && !isOwn {
			return fmt.Errorf("%s needs a trigger_type of %s", rule.argument, strings.ReplaceAll(rule.types, " ", " or "))
		} else if !rule.isGiven && isOwn && isNeeded {
			return fmt.Errorf("trigger_type %s needs %s", t.Type, rule.argument)
		}
	}
	switch {
	case t.Type == "" && string(t.StartDate+t.StartTime+t.EndDate)+string(t.RepeatEvery) != "":
		return errors.New("a start, an end or a repetition needs a trigger_type")
	case t.EndTime != "" && t.EndDate == "":
		return errors.New("end_time needs end_date")
	case t.RepeatEvery == "" && (t.RepeatFor != "" || t.StopAtEnd):
		return errors.New("repeat_duration needs repeat_interval")
	case t.DaysInterval < 1 || t.DaysInterval > 365 || t.WeeksInterval < 1 || t.WeeksInterval > 52:
		return errors.New("days_interval is from 1 to 365, and weeks_interval from 1 to 52")
	}
	return nil
}

// write adds the trigger's elements in the schema's order. has is the task as it is.
func (t Trigger) write(d *Document, has Document) error {
	if err := t.misplaced(); err != nil || t.Type == "" {
		return err
	}
	element, schedule, _ := strings.Cut(triggerElements()[t.Type], "/")
	element = "Triggers/" + element
	start, err := boundary("start", t.StartDate, t.StartTime, has.get("Triggers/*/StartBoundary"))
	var end string
	if t.EndDate != "" && err == nil {
		end, err = boundary("end", t.EndDate, t.EndTime, "")
	}
	*d = append(*d, leaf{path: element})
	for _, l := range []leaf{
		{"Enabled", strconv.FormatBool(t.IsOn)}, {"StartBoundary", start}, {"EndBoundary", end},
		{"Repetition/Interval", string(t.RepeatEvery)}, {"Repetition/Duration", string(t.RepeatFor)},
		{"Repetition/StopAtDurationEnd", map[bool]string{true: "true"}[t.StopAtEnd]},
		{"Subscription", t.Subscription}, {"UserId", t.SessionUser}, {"Delay", string(t.Delay)}, {"StateChange", t.StateChange},
		{"RandomDelay", string(t.RandomDelay)},
	} {
		d.add(element+"/"+l.path, l.text)
	}
	return errors.Join(err, t.writeSchedule(d, element+"/"+schedule+"/"))
}

func (t Trigger) writeSchedule(d *Document, under string) (err error) {
	// pick lists the places in names of those that are given, in order.
	pick := func(argument string, given []string, count int, name func(int) string) (places []int) {
		for _, each := range given {
			at := 0
			for at < count && !strings.EqualFold(each, name(at)) {
				at++
			}
			if places = append(places, at); at == count {
				err = fmt.Errorf("%s: %q is not one of %s to %s", argument, each, name(0), name(count-1))
				return nil
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(places)))
	}
	numbered := func(count int) func(int) string {
		return func(i int) string { return map[bool]string{false: strconv.Itoa(i + 1), true: "Last"}[i == count-1] }
	}
	weekday, month := func(i int) string { return time.Weekday(i).String() }, func(i int) string { return time.Month(i + 1).String() }
	switch t.Type {
	case "Daily":
		d.add(under+"DaysInterval", strconv.Itoa(t.DaysInterval))
	case "Weekly":
		d.add(under+"WeeksInterval", strconv.Itoa(t.WeeksInterval))
	}
	if t.LastDay {
		t.Days = append(slices.Clip(t.Days), "Last")
	}
	if t.LastWeek {
		t.Weeks = append(slices.Clip(t.Weeks), "Last")
	}
	for _, i := range pick("days_of_month", t.Days, 32, numbered(32)) {
		d.add(under+"DaysOfMonth/Day", numbered(32)(i))
	}
	for _, i := range pick("weeks_of_month", t.Weeks, 5, func(i int) string { return []string{"First", "Second", "Third", "Fourth", "Last"}[i] }) {
		d.add(under+"Weeks/Week", numbered(5)(i))
	}
	for _, i := range pick("days_of_week", t.Weekdays, 7, weekday) {
		*d = append(*d, leaf{path: under + "DaysOfWeek/" + weekday(i)})
	}
	months := pick("months_of_year", t.Months, 12, month)
	for i := range 12 {
		if slices.Contains(months, i) || months == nil && strings.HasPrefix(t.Type, "Monthly") {
			*d = append(*d, leaf{path: under + "Months/" + month(i)})
		}
	}
	return err
}
