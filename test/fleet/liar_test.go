//go:build unix

package fleet

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/client"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// liar holds the certificate of host a, of tier web in prod. It wants what belongs to b, of tier db in dev.
type liar struct {
	t      *testing.T
	conn   *transport.Conn
	jobs   []string // Ids of running jobs that name dev: one of b's, and one of a's real daemon.
	hashes []tree.Sum
}

// lie is a case for one verb.
type lie struct {
	verb string
	tell func(l *liar)
}

// telling sends each of the messages, and passes the outcomes to check as text.
func telling[Request, Reply any](verb wire.Verb[Request, Reply], messages func(l *liar) []Request, check func(outcome string) bool) lie {
	return lie{string(verb), func(l *liar) {
		for _, message := range messages(l) {
			reply, err := ask(l.t, l.conn, verb, message)
			packed, _ := wire.Marshal(reply)
			outcome := fmt.Sprintf("%+v %q error: %v", reply, packed, err)
			if strings.Contains(outcome, "-of-dev") || strings.Contains(outcome, "-of-base") || strings.Contains(outcome, "not-yours") || !check(outcome) {
				l.t.Errorf("%s %+v: got %s", verb, message, outcome)
			}
		}
	}}
}

func says(parts ...string) func(string) bool {
	return func(outcome string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(outcome, part) })
	}
}

// forbidden is the case for a verb that no minion may use.
func forbidden[Request, Reply any](verb wire.Verb[Request, Reply]) lie {
	return telling(verb, func(*liar) []Request { return make([]Request, 1) }, says("request from minion a"))
}

// aboutJobs is the case for a verb that names a job.
func aboutJobs[Request, Reply any](verb wire.Verb[Request, Reply], message func(job string) Request, check func(string) bool) lie {
	return telling(verb, func(l *liar) []Request { return []Request{message(l.jobs[0]), message(l.jobs[1])} }, check)
}

// withErrands makes messages for each errand that the liar can think of.
func withErrands[Request any](messages func(l *liar, errand wire.Errand) []Request) func(*liar) []Request {
	return func(l *liar) (all []Request) {
		for _, job := range append([]string{""}, l.jobs...) {
			for _, wishes := range []wire.Wishes{{}, {Saltenv: "dev"}, {Pillarenv: "dev"}, {Saltenv: "base", Pillarenv: "../dev"}} {
				all = append(all, messages(l, wire.Errand{Job: job, Wishes: wishes})...)
			}
		}
		return all
	}
}

// lies has a case for every verb. The first says who the liar is.
func lies(hello wire.Hello, pillar string) []lie {
	taken, forged := says("error: <nil>"), wire.Failure(errors.New("forged"))
	ref := func(job string) wire.JobRef { return wire.JobRef{ID: job} }
	return []lie{
		telling(wire.SayHello, func(*liar) []wire.Hello { return []wire.Hello{hello} }, taken),
		telling(wire.GetPillar, withErrands(func(_ *liar, e wire.Errand) []wire.Errand { return []wire.Errand{e} }), says(pillar)),
		telling(wire.HoldFiles, withErrands(func(_ *liar, e wire.Errand) []wire.HoldRequest {
			return []wire.HoldRequest{{For: e, Pillar: true}}
		}), func(outcome string) bool {
			return says(pillar)(outcome) && says("Name:prod")(outcome) && !says("Name:dev", "Name:base")(outcome)
		}),
		telling(wire.GetFiles, withErrands(func(l *liar, e wire.Errand) []wire.FilesRequest {
			return []wire.FilesRequest{{For: e, Sums: l.hashes}, {For: e, Sums: l.hashes[1:]}}
		}), says("file-of-prod", "holds no such file")),
		telling(wire.GetChunk, withErrands(func(l *liar, e wire.Errand) (requests []wire.ChunkRequest) {
			for _, sum := range l.hashes[1:] {
				requests = append(requests, wire.ChunkRequest{For: e, Sum: sum, Length: 1})
			}
			return requests
		}), says("holds no such file")),
		aboutJobs(wire.DropFiles, ref, taken),
		aboutJobs(wire.ConfirmJob, ref, says("false")),
		aboutJobs(wire.Report, func(job string) wire.ProgressReport {
			return wire.ProgressReport{Job: job, Steps: []wire.Step{{Key: "forged"}}}
		}, taken),
		aboutJobs(wire.Return, func(job string) wire.Result { return wire.Result{Job: job, Answer: forged} }, taken),
		aboutJobs(wire.Glance, func(job string) wire.Result { return wire.Result{Job: job, Answer: forged} }, taken),
		aboutJobs(wire.SayAlive, func(job string) wire.Alive { return wire.Alive{Job: job} }, taken),
		telling(wire.GetDuties, func(*liar) []wire.Empty { return make([]wire.Empty, 1) }, taken),
		telling(wire.SendEvent, func(*liar) []wire.Sent {
			return []wire.Sent{{Tag: "salt/minion/b/start"}, {Tag: "salt/beacon/b/x"}, {Tag: "salt/job/1/ret/b"}}
		}, says("is refused")),
		telling(wire.ChangeMine, func(*liar) []wire.MineChange { return []wire.MineChange{{Clear: true}} }, taken),
		telling(wire.ReadMine, func(*liar) []wire.MineQuery { return []wire.MineQuery{{Target: "*", Functions: []string{"guarded"}}} }, taken),
		forbidden(wire.ReadEvents),
		forbidden(wire.StartJob),
		forbidden(wire.CheckJob),
		forbidden(wire.KillJob),
		forbidden(wire.AttachJob),
		forbidden(wire.SubmitJob),
		forbidden(wire.WatchJob),
		forbidden(wire.CallRunner),
	}
}

func TestALiarGetsNothingThatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	f := startPlaced(t, "")
	f.write("pillar/prod/top.sls", "prod: {'*': [word, '{{ grains.id }}'], 'G@id:b': [b], 'T@certname:b': [b], 'G@tier:db': [b], 'G@kernel:B': [b]}")
	f.write("pillar/prod/a.sls", "")
	f.write("pillar/prod/b.sls", "b: not-yours")
	f.write("enc/a", "environment: prod")
	f.write("enc/b", "environment: dev\nparameters: {b: not-yours}")
	f.claim("a", "tier: web")
	f.claim("b", "tier: db")
	f.join("a", "")
	f.join("b", "")
	f.exec("b", "mine.send", "guarded", "not-yours", "mine_function=test.echo", "allow_tgt=b or G@id:b or G@tier:db or G@kernel:B", "allow_tgt_type=compound").want(t, "b", "True")
	own, err := f.call("a", "grains.items")
	must(t, err)

	conn, err := f.dialAsA(f.credentials("a"))
	must(t, err)
	l := &liar{t: t, conn: conn}
	for _, contents := range []string{"file-of-prod", "file-of-dev", "file-of-base", "b: not-yours", "word: pillar-of-dev"} {
		l.hashes = append(l.hashes, sha256.Sum256([]byte(contents)))
	}
	for _, id := range []string{"b", "a"} {
		g := f.gate()
		f.write("srv/dev/wait.sls", fmt.Sprintf("wait: {cmd.run: [name: '%s']}", g.command()))
		job := compound(id, "state.apply", "wait", "saltenv=dev")
		job.Progress = true
		wait := f.start(job, func(event client.Event) {
			if strings.Contains(fmt.Sprint(event), "forged") {
				t.Errorf("got %+v", event)
			}
		})
		g.awaitEntry()
		_, logged, _ := strings.Cut(f.minions[id].Log(), "job=")
		l.jobs = append(l.jobs, logged[:20])
		defer func() {
			g.open()
			f.finish(wait).want(t, id, "{*through")
		}()
	}

	for _, story := range []struct {
		claims *value.Map
		pillar string
	}{
		{value.MapOf("id", "b", "trusted", value.MapOf("certname", "b"), "environment", "dev"), "pillar-of-prod"},
		{value.MapOf("id", "b", "tier", "db"), "grain 'tier' was 'web' and is now 'db'"},
		{value.MapOf("kernel", "B"), "grain 'kernel' was"},
	} {
		grains := own.Value.(*value.Map).Clone()
		grains.Update(story.claims)
		packed, err := wire.Pack(grains)
		must(t, err)
		for _, lie := range lies(wire.Hello{Grains: packed, Wishes: wire.Wishes{Saltenv: "dev", Pillarenv: "dev"}}, story.pillar) {
			lie.tell(l)
		}
	}
	f.exec("b", "pillar.get", "b").want(t, "b", "not-yours")
	f.exec("b", "mine.get", "b", "guarded").want(t, "b", "{'b': 'not-yours'}")
}

func TestTheLiarTriesEveryVerb(t *testing.T) {
	untried := map[string]bool{}
	names, err := filepath.Glob("../../transport/wire/*.go")
	must(t, err)
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		must(t, err)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && strings.HasPrefix(types.ExprString(spec.Type), "Verb[") {
				verb, err := strconv.Unquote(types.ExprString(spec.Values[0]))
				must(t, err)
				untried[verb] = true
			}
		}
	}
	for _, lie := range lies(wire.Hello{}, "") {
		if !untried[lie.verb] {
			t.Errorf("the verb %q was not found in transport/wire", lie.verb)
		}
		delete(untried, lie.verb)
	}
	for verb := range untried {
		t.Errorf("lies has no case for the verb %q", verb)
	}
}
