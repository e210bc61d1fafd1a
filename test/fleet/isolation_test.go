//go:build unix

package fleet

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/trust"
	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// credentials are those on a host's disk, for a client that is not the real minion.
func (f *fleet) credentials(folder string) *tls.Config {
	identity, err := enrol.Obtain(f.t.Context(), f.config(folder), slog.New(slog.DiscardHandler), enrol.Options{NoWait: true})
	must(f.t, err)
	return identity.TLS()
}

func (f *fleet) dialAsA(credentials *tls.Config) (*transport.Conn, error) {
	conn, err := transport.Dial(f.t.Context(), transport.Client{
		Master: fmt.Sprint("127.0.0.1:", f.port), TLS: credentials,
		Self: transport.NewAddress(transport.Minion("a")), Log: slog.New(slog.DiscardHandler),
	})
	if err == nil {
		f.t.Cleanup(conn.Close)
	}
	return conn, err
}

// bare is a connection with none of the minion's manners.
func (f *fleet) bare(folder string) *nats.Conn {
	nc, err := nats.Connect(fmt.Sprint("tls://127.0.0.1:", f.port), nats.Secure(f.credentials(folder)),
		nats.TLSHandshakeFirst(), nats.NoReconnect(), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	must(f.t, err)
	f.t.Cleanup(nc.Close)
	return nc
}

func wantViolation(t *testing.T, nc *nats.Conn, subject string) {
	t.Helper()
	must(t, nc.Flush())
	if err := nc.LastError(); !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), `"`+subject+`"`) {
		t.Errorf("%s: got %v", subject, err)
	}
}

func ask[Request, Reply any](t *testing.T, conn *transport.Conn, verb wire.Verb[Request, Reply], request Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(t.Context(), process.Patience)
	defer cancel()
	return transport.Ask(ctx, conn, transport.Master(), verb, request)
}

func TestAMinionCannotGetAnothersPillar(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b")
	f.writeSecrets()
	f.write("pillar/top.sls", "base:\n  '*':\n    - {{ grains['id'] }}\n  'G@id:b': [b]\n")
	conn, err := f.dialAsA(f.credentials("a"))
	must(t, err)
	claim, _ := wire.Pack(value.MapOf("id", "b", "role", "a"))
	_, err = ask(t, conn, wire.SayHello, wire.Hello{Grains: claim})
	must(t, err)
	packed, err := ask(t, conn, wire.GetPillar, wire.Errand{})
	must(t, err)
	if got, _ := packed.Data.Map(); value.Repr(got) != "{'word': 'for-a-a'}" {
		t.Errorf("got %s, %v", value.Repr(got), packed.Errors)
	}
	f.exec("G@id:b", "pillar.get", "word").want(t, "b", "for-b-b")

	_, err = ask(t, conn, wire.HoldFiles, wire.HoldRequest{})
	must(t, err)
	source, _ := os.ReadFile(f.path("pillar/b.sls"))
	if got, err := ask(t, conn, wire.GetFiles, wire.FilesRequest{Sums: []tree.Sum{sha256.Sum256(source)}}); err == nil {
		t.Errorf("a pillar file was served by its hash: %q", got)
	}
	if packed, _ := ask(t, conn, wire.GetPillar, wire.Errand{Wishes: wire.Wishes{Pillarenv: "../pillar"}}); bytes.Contains(packed.Data, []byte("for-b")) {
		t.Error("an environment was taken as a path")
	}
}

func TestAMinionCannotSeeAnothersJobsNorSpeakAsIt(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b")
	nc, a, b := f.bare("a"), transport.Minion("a"), transport.Minion("b")
	heard := make(chan *nats.Msg, 100)
	_, err := nc.ChanSubscribe(a.To(">"), heard)
	must(t, err)
	for _, subject := range []string{">", b.To(">"), b.From(">"), "to.*.*.>", "bounce.>", "$SYS.>", transport.Operator("local").To(">")} {
		_, err := nc.ChanSubscribe(subject, heard)
		must(t, err)
		wantViolation(t, nc, subject)
	}
	const session = "AAAAAAAAAAAA."
	for _, subject := range []string{
		b.From(session + "return"), b.From(session + "pillar"), b.To(session + "job"), a.To(session + "job"),
		"bounce." + b.From(session+"check"), transport.Operator("local").From(session + "submit"),
	} {
		must(t, nc.Publish(subject, nil))
		wantViolation(t, nc, subject)
	}
	f.exec("b", "test.echo", "only-for-b").want(t, "b", "only-for-b")
	f.exec("a", "test.echo", "only-for-a").want(t, "a", "only-for-a")
	if first := <-heard; !bytes.Contains(first.Data, []byte("only-for-a")) {
		t.Errorf("a heard %q on %s", first.Data, first.Subject)
	}
}

func TestAResultCountsOnlyFromWhereTheJobWasSent(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a", "b")
	conn, err := f.dialAsA(f.credentials("a"))
	must(t, err)
	g := f.gate()
	wait := f.start(compound("b", "cmd.run", g.command()), nil)
	g.awaitEntry()
	_, id, _ := strings.Cut(f.minions["b"].Log(), "job=")
	_, err = ask(t, conn, wire.Return, wire.Result{Job: id[:20], Answer: wire.Failure(errors.New("forged"))})
	must(t, err)
	if _, err := ask(t, conn, wire.WatchJob, wire.Watch{Job: id[:20]}); err == nil {
		t.Error("a minion can watch a job")
	}
	g.open()
	f.finish(wait).want(t, "b", "through")
}

func TestAMinionCannotMakeAnOperatorsRequests(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	conn, err := f.dialAsA(f.credentials("a"))
	must(t, err)
	_, submitted := ask(t, conn, wire.SubmitJob, wire.Submission{Target: "*", Call: wire.Call{Function: "test.ping"}})
	_, ran := ask(t, conn, wire.CallRunner, wire.Call{Function: "manage.up"})
	for _, err := range []error{submitted, ran} {
		if err == nil || !strings.Contains(err.Error(), "request from minion a") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAProtocolMismatchIsAnsweredInWordsAndOnlyToTheSender(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	nc, self := f.bare("a"), transport.NewAddress(transport.Minion("a"))
	answers, err := nc.SubscribeSync(self.To(self.Session + ".*"))
	must(t, err)
	subject := self.From(self.Session + ".hello")
	must(t, nc.Publish(subject, []byte("short")))
	must(t, nc.PublishRequest(subject, transport.Minion("b").To("inbox"), []byte{200, 199, 0, 0, 0, 0, 0, 0, 0, 0, 1}))
	answer, err := answers.NextMsg(process.Patience)
	if must(t, err); !bytes.Contains(answer.Data, []byte("minion a needs 199 or later; upgrade the master")) {
		t.Errorf("got %q", answer.Data)
	}
	f.exec("a", "test.ping").want(t, "a", "True")
}

func (f *fleet) awaitKey(state keys.State) {
	process.Eventually(f.t, fmt.Sprint("a key is ", state), func() bool {
		result, err := f.operator.Run(f.t.Context(), request("key.show", "*"))
		must(f.t, err)
		listing, err := trust.ReadAnswer[trust.Listing](result.Value)
		must(f.t, err)
		return slices.ContainsFunc(listing.Keys, func(key trust.KeyInfo) bool { return key.State == state })
	})
}

func (f *fleet) wantNothingFor(folder string) {
	f.t.Helper()
	if got, err := f.call(folder, "pillar.items"); err == nil {
		f.t.Errorf("%s got %s", folder, value.Repr(got.Value))
	}
}

func TestAPendingOrRejectedMinionGetsNothing(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "")
	f.writeSecrets()
	f.minion("a", "a").start()
	f.awaitKey(keys.Pending)
	f.wantNothingFor("a")
	f.exec("*", "test.ping").want(t)
	f.run("key.reject", "a")
	f.awaitKey(keys.Rejected)
	f.wantNothingFor("a")
	f.exec("a", "test.ping").want(t)
}

func TestADeletedKeyGetsNothingEvenWhenItsNameIsAcceptedAgain(t *testing.T) {
	t.Parallel()
	f := startMaster(t, "")
	f.writeSecrets()
	old := f.minion("old", "a").start()
	f.awaitKey(keys.Pending)
	f.run("key.accept", "a")
	f.awaitUp("a")
	f.exec("a", "grains.setval", "rack", "r7").want(t, "a", "{'rack': 'r7'}")
	credentials, g := f.credentials("old"), f.gate()
	conn, err := f.dialAsA(credentials)
	must(t, err)
	wait := f.start(compound("a", "cmd.run", g.command()), nil)
	g.awaitEntry()

	f.run("key.delete", "a")
	<-conn.Done()
	f.finish(wait).want(t, "a", "interrupted")
	g.open()
	f.awaitKey(keys.Pending) // The daemon asks again.
	old.Stop()
	f.run("key.delete", "a")
	f.minion("new", "a").start()
	f.awaitKey(keys.Pending)
	f.run("key.accept", "a")
	f.awaitUp("a")

	old.start()
	f.awaitKey(keys.Denied)
	f.wantNothingFor("old")
	if _, err := f.dialAsA(credentials); !errors.Is(err, transport.ErrRefused) {
		t.Errorf("the old certificate: %v", err)
	}
	f.exec("a", "grains.get", "home").want(t, "a", f.path("hosts/new"))
	f.exec("G@rack:r7", "test.ping").want(t)
}

func TestAMinionRefusesAMasterWithAnotherCA(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "", "a")
	f.master.Stop()
	must(t, os.RemoveAll(f.path("master/etc/salt/pki")))
	f.resume()
	process.Eventually(t, "the minion says why it stays away", func() bool { return strings.Contains(f.minions["a"].Log(), "another CA") })
	f.wantNothingFor("a")
	f.exec("*", "test.ping").want(t)
}
