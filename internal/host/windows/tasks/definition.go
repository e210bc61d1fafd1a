package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/identity"
	"github.com/natron-cm/natron/internal/host/windows/passwords"
	"github.com/natron-cm/natron/internal/host/windows/sam"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

// Login holds the arguments that say whom a task runs as.
type Login struct {
	User     string    `arg:"user_name" default:"System"` // The account that it runs as, with that account's highest privileges.
	Password args.Text `arg:"password,secret"`            // A user's password. Without it, the task runs only while the user is logged on.
}

// LogonType is a TASK_LOGON_TYPE.
type LogonType int

// The logon types.
const (
	WithPassword   LogonType = 1
	Interactive    LogonType = 3
	ServiceAccount LogonType = 5
)

// Credentials are what a task is registered with.
type Credentials struct {
	User, Password string
	Logon          LogonType
}

func (l Login) resolve(h host.Reader) (sam.Account, Credentials, error) {
	account, err := sam.Resolve(h, l.User)
	switch isBuiltIn := account.SID == identity.System || account.SID == identity.LocalService || account.SID == identity.NetworkService; {
	case isBuiltIn && l.Password != "":
		return account, Credentials{}, fmt.Errorf("%s has no password: leave out password, or name a user in user_name", l.User)
	case isBuiltIn:
		return account, Credentials{User: string(account.SID), Logon: ServiceAccount}, nil
	case err == nil && isGroup(h, account): // Windows would take the task, and never start it.
		return account, Credentials{}, fmt.Errorf("%s is a group, and user_name must be a user", account)
	case l.Password != "" || strings.HasSuffix(account.Name, "$"): // Windows knows a managed account's password.
		return account, Credentials{account.String(), string(l.Password), WithPassword}, err
	}
	return account, Credentials{User: account.String(), Logon: Interactive}, err
}

// isGroup knows only the groups of this host.
func isGroup(h host.Reader, account sam.Account) bool {
	group, _ := sam.FindGroup(h, account.String()) // Windows has the last word on an account that cannot be read.
	return group != nil
}

// element is the LogonType of the schema, which has none for a service account.
func (t LogonType) element() string {
	return map[LogonType]string{WithPassword: "Password", Interactive: "InteractiveToken"}[t]
}

// Settings holds the arguments that say under what conditions a task runs.
type Settings struct {
	Description      string `arg:"description"`                                                                                         // What it is for.
	Enabled          bool   `arg:"enabled" default:"true"`                                                                              // Whether it can run.
	Hidden           bool   `arg:"hidden"`                                                                                              // Hide it in Task Scheduler.
	IfIdle           bool   `arg:"run_if_idle"`                                                                                         // Run only if the host is idle.
	IdleFor          Span   `arg:"idle_duration"`                                                                                       // It must have been idle so long; 10 minutes by default.
	IdleWait         Span   `arg:"idle_wait_timeout"`                                                                                   // Wait so long for that; 1 hour by default.
	IdleStop         bool   `arg:"idle_stop_on_end" default:"true"`                                                                     // Stop when the host is no longer idle.
	IdleRestart      bool   `arg:"idle_restart"`                                                                                        // Start again when it is idle again.
	ACOnly           bool   `arg:"ac_only" default:"true"`                                                                              // Do not start on batteries.
	StopOnBatteries  bool   `arg:"stop_if_on_batteries" default:"true"`                                                                 // Stop on going to batteries.
	Wake             bool   `arg:"wake_to_run"`                                                                                         // Wake the host for it.
	IfNetwork        bool   `arg:"run_if_network"`                                                                                      // Run only with a network.
	NetworkID        string `arg:"network_id"`                                                                                          // The GUID of that network's profile.
	NetworkName      string `arg:"network_name"`                                                                                        // Its name.
	OnDemand         bool   `arg:"allow_demand_start" default:"true"`                                                                   // Let it be started by hand.
	WhenAvailable    bool   `arg:"start_when_available"`                                                                                // Make up for a start that was missed.
	RestartEvery     Span   `arg:"restart_every|restart_interval"`                                                                      // After a failure, try again at this interval.
	RestartCount     int    `arg:"restart_count" default:"3"`                                                                           // So many times.
	TimeLimit        Span   `arg:"execution_time_limit" default:"3 days"`                                                               // Stop it after so long; False for never.
	ForceStop        bool   `arg:"force_stop" default:"true"`                                                                           // Kill it if it does not stop when asked.
	DeleteAfter      Span   `arg:"delete_after"`                                                                                        // Delete the task so long after its trigger has expired.
	WhenStillRunning string `arg:"multiple_instances" default:"No New Instance" choices:"Parallel,Queue,No New Instance,Stop Existing"` // What a start does while it runs.
}

func instancePolicies() map[string]string {
	return map[string]string{"Parallel": "Parallel", "Queue": "Queue", "No New Instance": "IgnoreNew", "Stop Existing": "StopExisting"}
}

func (s Settings) write(d *Document) {
	is, tries := strconv.FormatBool, ""
	if s.RestartEvery != "" {
		tries = strconv.Itoa(s.RestartCount)
	}
	for _, l := range []leaf{
		{"Enabled", is(s.Enabled)}, {"Hidden", is(s.Hidden)}, {"RunOnlyIfIdle", is(s.IfIdle)},
		{"IdleSettings/Duration", string(s.IdleFor)}, {"IdleSettings/WaitTimeout", string(s.IdleWait)},
		{"IdleSettings/StopOnIdleEnd", is(s.IdleStop)}, {"IdleSettings/RestartOnIdle", is(s.IdleRestart)},
		{"DisallowStartIfOnBatteries", is(s.ACOnly)}, {"StopIfGoingOnBatteries", is(s.StopOnBatteries)}, {"WakeToRun", is(s.Wake)},
		{"RunOnlyIfNetworkAvailable", is(s.IfNetwork)}, {"NetworkSettings/Name", s.NetworkName}, {"NetworkSettings/Id", s.NetworkID},
		{"AllowStartOnDemand", is(s.OnDemand)}, {"StartWhenAvailable", is(s.WhenAvailable)},
		{"RestartOnFailure/Interval", string(s.RestartEvery)}, {"RestartOnFailure/Count", tries},
		{"ExecutionTimeLimit", cmp.Or(string(s.TimeLimit), "PT0S")}, {"AllowHardTerminate", is(s.ForceStop)},
		{"DeleteExpiredTaskAfter", string(s.DeleteAfter)}, {"MultipleInstancesPolicy", instancePolicies()[s.WhenStillRunning]},
	} {
		d.add("Settings/"+l.path, l.text)
	}
}

// Definition holds the arguments that describe a whole task, with one action and at most one trigger.
type Definition struct {
	Task
	Login
	Force     bool      `arg:"force"`                                           // Replace a task of this name that differs. Otherwise that is a failure.
	Action    string    `arg:"action_type" default:"Execute" choices:"Execute"` // Windows no longer has Salt's other types.
	Program   string    `arg:"cmd,required"`                                    // The program. No shell reads it.
	Arguments args.Text `arg:"arguments"`                                       // The rest of its command line.
	Folder    string    `arg:"start_in"`                                        // Its working folder.
	Trigger
	Settings
}

// Check reports what is wrong with the arguments, whatever the host.
func (d Definition) Check() error {
	_, err := d.document(nil, "", 0)
	_, nameErr := d.path()
	return errors.Join(nameErr, err)
}

func (d Definition) document(has Document, user security.SID, logon LogonType) (wanted Document, err error) {
	wanted.add("RegistrationInfo/Description", d.Description)
	err = d.Trigger.write(&wanted, has)
	wanted.add("Principals/Principal/UserId", string(user))
	wanted.add("Principals/Principal/LogonType", logon.element())
	wanted.add("Principals/Principal/RunLevel", "HighestAvailable")
	d.Settings.write(&wanted)
	wanted = append(wanted, leaf{path: "Actions/Exec"})
	wanted.add("Actions/Exec/Command", d.Program)
	wanted.add("Actions/Exec/Arguments", string(d.Arguments))
	wanted.add("Actions/Exec/WorkingDirectory", d.Folder)
	return wanted, err
}

// Compare works out what would make the task so. Its changes are old and new, by the path of each element in the task's XML.
func (d Definition) Compare(s *call.Scope, h host.Reader) (u win32.Update, err error) {
	path, err := d.path()
	if err != nil {
		return u, err
	}
	record := passwords.Of(s, "task", path, string(d.Password))
	has, err := d.Find(h)
	if err != nil {
		return u, err
	}
	account, credentials, err := d.resolve(h)
	if err != nil {
		return u, err
	}
	var before Document
	if u.IsNew = has == nil; !u.IsNew {
		before = has.Document
	}
	wanted, err := d.document(before, account.SID, credentials.Logon)
	if err != nil {
		return u, err
	}
	u.Changes = before.differences(wanted)
	u.Changes.Update(loginChanges(h, before, account, credentials.Logon))
	if u.IsNew {
		u.Changes.Set("task_found", value.MapOf("old", false, "new", true))
	} else if u.Changes.Len() > 0 && !d.Force {
		return u, fmt.Errorf(`task %s differs in %s: "force=True" will allow the new task to replace the old one`, path, value.Str(u.Changes.Entries()[0].Key))
	}
	if credentials.Password != "" && (u.IsNew || !record.IsSet()) {
		u.Changes.Set("password", secret.Mask)
	}
	u.Foresee = func(h host.Reader) { win32.Foresee(h, path, &Registered{Document: wanted}) }
	u.Apply = func(_ context.Context, w host.Writer) error {
		if err := d.register(w, wanted.XML(), account, credentials); err != nil {
			return err
		}
		return record.Save()
	}
	return u, nil
}

func loginChanges(h host.Reader, has Document, wanted sam.Account, logon LogonType) *value.Map {
	const user, logonType = "Principals/Principal/UserId", "Principals/Principal/LogonType"
	changes := value.NewMap(0)
	if was := has.get(user); was != string(wanted.SID) {
		if account, _ := sam.Resolve(h, was); account.SID != wanted.SID { // One that is gone is not the wanted one.
			changes.Set(user, value.MapOf("old", cmp.Or(account.String(), was), "new", wanted.String()))
		}
	}
	if was := has.get(logonType); logon != ServiceAccount && was != logon.element() {
		changes.Set(logonType, value.MapOf("old", was, "new", logon.element()))
	}
	return changes
}

// register also grants the right without which a task that has a password is accepted, and never starts.
func (t Task) register(w host.Writer, xml string, account sam.Account, credentials Credentials) error {
	if credentials.Logon == WithPassword {
		if err := account.Grant(w, "SeBatchLogonRight"); err != nil {
			return err
		}
	}
	return t.call(w.Reader, func(s System, path string) error { return s.RegisterTask(path, xml, credentials) })
}

// RegisterXML creates or replaces the task from Task Scheduler's own XML.
func (t Task) RegisterXML(s *call.Scope, w host.Writer, xml string, login Login) error {
	s.Secrets.Add(string(login.Password), secret.Marked)
	account, credentials, err := login.resolve(w.Reader)
	if err != nil {
		return err
	}
	return t.register(w, xml, account, credentials)
}
