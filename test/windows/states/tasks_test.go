package states

import (
	"fmt"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// everyTrigger gives a task of each type of trigger.
func everyTrigger() (sls string) {
	for i, trigger := range []string{
		"hidden: True", "trigger_type: Once, start_date: 12/31/2040, start_time: '6:30 pm', random_delay: 90 minutes",
		"trigger_type: Daily, days_interval: 2, start_time: 22:22, repeat_interval: 15 minutes, repeat_duration: 1 day, execution_time_limit: False",
		"trigger_type: Weekly, days_of_week: [friday, Monday], end_date: 2050-01-01, delete_after: 30 days",
		"trigger_type: Monthly, days_of_month: [15, 1], last_day_of_month: True, restart_every: 5 minutes",
		"trigger_type: MonthlyDay, weeks_of_month: [Second], days_of_week: [Tuesday], months_of_year: [May], multiple_instances: Stop Existing",
		"trigger_type: OnBoot, delay: 30 seconds, ac_only: False", "trigger_type: OnLogon, trigger_enabled: False", "trigger_type: OnIdle, run_if_idle: True",
		"trigger_type: OnTaskCreation, enabled: False", "trigger_type: OnSessionChange, state_change: SessionLock",
		`trigger_type: Event, subscription: '<QueryList><Query Id="0"><Select Path="System">*[System[EventID=65000]]</Select></Query></QueryList>'`,
	} {
		sls += fmt.Sprintf("Задача %d: {task.present: [location: '\\NatronTest', cmd: cmd.exe, arguments: '/c echo \"<a>\" & exit', %s]}\n", i, trigger)
	}
	return sls
}

func TestATaskOfEachTrigger(t *testing.T) {
	h, system := pretend(t)
	h.Conform(everyTrigger())
	holds(t, system.tasks[`\NATRONTEST\ЗАДАЧА 1`].xml, "<StartBoundary>2040-12-31T18:30:00</StartBoundary><RandomDelay>PT90M</RandomDelay>",
		"<Arguments>/c echo &#34;&lt;a&gt;&#34; &amp; exit</Arguments>")
	holds(t, system.tasks[`\NATRONTEST\ЗАДАЧА 2`].xml, "T22:22:00", "<ExecutionTimeLimit>PT0S<")
	holds(t, system.tasks[`\NATRONTEST\ЗАДАЧА 4`].xml, "<DaysOfMonth><Day>1</Day><Day>15</Day><Day>Last</Day></DaysOfMonth><Months><January></January>")
	h.Conform(`Задача 0: {task.absent: [location: NatronTest]}`)
	for arguments, words := range map[string]string{
		"trigger_type: Weekly": "needs days_of_week", "trigger_type: Daily, delay: 1 hour": "delay needs a trigger_type of OnBoot",
		"trigger_type: Monthly, days_of_month: [32]": `"32" is not one of`, "trigger_type: Once, start_time: noon": "start_time",
		"start_time: '10:00'": "needs a trigger_type", "location: '..'": "cannot be the name", "user_name: nobody": "no account",
		"trigger_type: Once, end_time: '10:00'": "needs end_date", "user_name: Administrators, password: x": "is a group",
	} {
		h.refuses(`a: {task.present: [cmd: a.exe, `+arguments+`]}`, words)
	}
}

// exported has the order, the omissions and the additions of Windows' own exports.
const exported = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Author>someone</Author><URI>\backup</URI></RegistrationInfo>
  <Principals><Principal id="Author"><UserId>S-1-5-18</UserId><RunLevel>HighestAvailable</RunLevel></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>true</DisallowStartIfOnBatteries><ExecutionTimeLimit>PT72H</ExecutionTimeLimit><Priority>7</Priority>
    <IdleSettings><Duration>PT10M</Duration><WaitTimeout>PT1H</WaitTimeout></IdleSettings><UseUnifiedSchedulingEngine>true</UseUnifiedSchedulingEngine>
  </Settings>
  <Triggers>
    <CalendarTrigger>
      <StartBoundary>2020-03-04T02:00:00</StartBoundary><Repetition><Interval>PT60M</Interval></Repetition>
      <ScheduleByWeek><WeeksInterval>1</WeeksInterval><DaysOfWeek><Saturday /><Monday /></DaysOfWeek></ScheduleByWeek>
    </CalendarTrigger>
  </Triggers>
  <Actions Context="Author"><Exec><Command>backup.exe</Command></Exec></Actions>
</Task>`

func TestATaskIsComparedByItsMeaning(t *testing.T) {
	h, system := pretend(t)
	system.tasks.put(`\backup`, task{xml: exported})
	const backup = `backup: {task.present: [cmd: backup.exe, trigger_type: Weekly, start_time: '02:00', repeat_interval: 1 hour, `
	h.keeps(backup + `days_of_week: [Monday, Saturday]]}`)
	info, err := call.NewScope(h.Setup).Invoke(t.Context(), call.Request{Function: "task.info", Args: []value.Value{"backup"}})
	holds(t, value.Str(info.Value)+fmt.Sprint(err), `'last_run': 'Never'`, `'next_run': '2030-01-01 18:00:00'`, `'execution_time_limit': '3 days'`,
		`'actions': [{'action_type': 'Execute', 'cmd': 'backup.exe'}]`, `'trigger_type': 'Weekly'`, `'repeat_interval': '1 hour'`)
	h.refuses(backup+`days_of_week: [Monday]]}`, "force=True")
	same(t, h.Conform(backup + `days_of_week: [Monday], force: True]}`)[0].Changes,
		`{'Triggers/CalendarTrigger/ScheduleByWeek/DaysOfWeek/Saturday': {'old': True, 'new': None}}`)
	holds(t, system.tasks[`\BACKUP`].xml, "2020-03-04T02:00:00")
}

func TestATaskThatForbidsItIsNotStartedByHand(t *testing.T) {
	h, _ := pretend(t)
	h.Conform(`a: {task.present: [cmd: a.exe, allow_demand_start: False]}`)
	h.expect(`task.run a => ERROR allow_demand_start`)
}

func TestATasksPasswordIsSecretAndCanChange(t *testing.T) {
	h, system := pretend(t)
	for _, password := range []string{"first-Pass1", "second-Pass2"} {
		hidden(t, h.Conform(`a: {task.present: [cmd: a.exe, user_name: anna, password: `+password+`]}`), password)
		same(t, fmt.Sprint(system.tasks[`\A`].Credentials), `{CORP\anna `+password+` 1}`)
	}
	same(t, system.rights[domainUser][0], "SeBatchLogonRight")
	h.expect(`
		task.status a => 'Ready'
		task.run a => True
		task.create_task_from_xml a xml_text=x => ERROR already exists
		task.delete_task a => True
		task.info a => ERROR not found`)
}
