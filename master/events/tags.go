package events

import (
	"cmp"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/transport/wire"
)

// These are the events that the master sends by itself, under Salt's tags and with Salt's keys.

// Job is what events say of a job.
type Job struct {
	ID, Operator string
	Target, Kind string
	Call         wire.Call // With its secrets masked.
}

// arguments are in Salt's form, where a last mapping holds the named ones.
func (j Job) arguments() *value.List {
	request, _ := j.Call.Request() // It was read before the job was stored.
	if request.Kwargs.Len() > 0 {
		request.Kwargs.Set("__kwarg__", true)
		request.Args = append(request.Args, request.Kwargs)
	}
	return value.NewList(request.Args...)
}

// JobStarted sends salt/job/JID/new.
func (b *Bus) JobStarted(job Job, minions []string) {
	tag := "salt/job/" + job.ID + "/new"
	b.Publish(tag, Origin{Minions: minions, Function: job.Call.Function, Operator: job.Operator, Key: tag}, func() *value.Map {
		return value.MapOf("jid", job.ID, "tgt", job.Target, "tgt_type", cmp.Or(job.Kind, "glob"), "user", job.Operator,
			"fun", job.Call.Function, "arg", job.arguments(), "minions", value.ListOf(minions))
	})
}

// JobReturned sends salt/job/JID/ret/ID.
func (b *Bus) JobReturned(job Job, minion string, answer wire.Answer) {
	tag := returnTag(job.ID, minion)
	b.Publish(tag, Origin{Minion: minion, Function: job.Call.Function, Key: tag}, func() *value.Map {
		return value.MapOf("cmd", "_return", "id", minion, "jid", job.ID, "fun", job.Call.Function, "fun_args", job.arguments(),
			"return", b.shown(answer), "retcode", answer.Retcode, "success", answer.Retcode == 0)
	})
}

func returnTag(job, minion string) string { return "salt/job/" + job + "/ret/" + minion }

func (b *Bus) shown(answer wire.Answer) value.Value {
	if answer.Unmasked || answer.Pillar || answer.Size() > b.maxSize {
		return wire.Trimmed
	}
	result, err := answer.Result()
	if err != nil {
		return "ERROR: " + err.Error()
	}
	return result.Value
}

// newID gives Salt's form of id to what is not in the history of jobs.
func newID() string { return history.IDAt(time.Now()) }

// RunnerStarted sends salt/run/JID/new, and the function that it returns salt/run/JID/ret.
func (b *Bus) RunnerStarted(operator, function string) (returned func(call.Result)) {
	id, origin := newID(), Origin{Operator: operator}
	data := func() *value.Map { return value.MapOf("fun", "runner."+function, "jid", id, "user", operator) }
	b.Publish("salt/run/"+id+"/new", origin, data)
	return func(result call.Result) {
		b.Publish("salt/run/"+id+"/ret", origin, func() *value.Map {
			ended := data()
			ended.Set("success", result.Retcode == 0)
			// Other runners may answer with credentials, such as a join token.
			if module, _, _ := strings.Cut(function, "."); (module == "state" || module == "manage") && !result.Unmasked {
				ended.Set("return", result.Value)
			}
			return ended
		})
	}
}

// KeyChanged sends salt/auth and salt/key.
func (b *Bus) KeyChanged(change keys.Change) {
	act := map[keys.State]string{
		keys.Pending: "pend", keys.Accepted: "accept", keys.Rejected: "reject", keys.Denied: "denied", keys.Deleted: "delete",
	}[change.State]
	send := func(tag string, result bool) {
		b.Publish(tag, Origin{Key: tag + " " + change.Word}, func() *value.Map {
			return value.MapOf("act", act, "id", change.ID, "result", result, "finger", change.Fingerprint.String())
		})
	}
	if change.State != keys.Deleted {
		send("salt/auth", change.State == keys.Pending || change.State == keys.Accepted)
	}
	if change.State != keys.Pending && change.State != keys.Denied {
		send("salt/key", true)
	}
}
