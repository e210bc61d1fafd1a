package accounts

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
)

// noDirectory is a host whose name service knows nobody.
type noDirectory struct{ command.System }

func (noDirectory) Run(context.Context, command.Spec) (command.Result, error) {
	return command.Result{Code: 2}, nil
}

func (noDirectory) LookPath(program string) (string, error) { return program, nil }

func dryHost() host.Reader { return host.New(host.Platform{Kernel: "Linux"}, noDirectory{}).Reader }

func TestTheForecastsIndexesAgreeWithItsEntries(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		ctx, h := t.Context(), dryHost()
		names, ids := []string{"natron-a", "natron-b", "natron-c"}, []int{59001, 59002, 59003}
		for range rapid.IntRange(1, 20).Draw(rt, "steps") {
			name, other := rapid.SampledFrom(names).Draw(rt, "name"), rapid.SampledFrom(names).Draw(rt, "other")
			id := rapid.SampledFrom(ids).Draw(rt, "id")
			change := rapid.SampledFrom([]Change{
				AddUser{Name: name, Group: &Group{Name: "root"}}, DeleteUser{Name: name}, AddGroup{Name: name, GID: &id}, SetGID{Name: name, GID: id},
				DeleteGroup{Name: name}, SetMember{Group: name, User: other, Member: true}, SetMember{Group: name, User: other},
			}).Draw(rt, "change")
			effect, err := Predict(ctx, h, change)
			if err != nil {
				continue
			}
			if rapid.Bool().Draw(rt, "foreseen") {
				effect.Foresee(h)
			}
			for _, seen := range []host.Reader{h, effect.Reader} {
				all, _ := Groups(ctx, seen)
				highest := 999
				for _, g := range all {
					if g.GID <= 60000 {
						highest = max(highest, g.GID)
					}
				}
				if next, _ := group().claim(ctx, seen, nil, false, false); next != highest+1 {
					rt.Fatalf("the next id is %d, but the highest is %d", next, highest)
				}
				if _, found, _ := GroupByID(ctx, seen, id); found != slices.ContainsFunc(all, func(g Group) bool { return g.GID == id }) {
					rt.Fatalf("gid %d: found is %v", id, found)
				}
				want := slices.DeleteFunc(all, func(g Group) bool { return !slices.Contains(g.Members, other) })
				if got, _ := Memberships(seen, other); len(got) != len(want) {
					rt.Fatalf("%s is in %v, want %v", other, got, want)
				}
			}
		}
	})
}

func BenchmarkDryRunOfNewUsers(b *testing.B) {
	for _, users := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(users), func(b *testing.B) {
			for b.Loop() {
				h := dryHost()
				for i := range users {
					name := "natron-" + strconv.Itoa(i)
					effect, err := Predict(b.Context(), h, AddUser{Name: name})
					if err == nil {
						_, err = UserInfo(b.Context(), effect.Reader, name)
					}
					if err != nil {
						b.Fatal(err)
					}
					effect.Foresee(h)
				}
			}
		})
	}
}
