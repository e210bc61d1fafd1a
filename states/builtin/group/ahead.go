package group

import (
	"strconv"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/states"
)

type announced struct{ sync.Once }

// ExpectMore makes a step that creates an account also tell a dry run of the run's other
// accounts, so that it can ask the name service about many at once.
func ExpectMore(env states.Env, step *states.Step) {
	foresee := step.Foresee
	step.Foresee = func(h host.Reader) {
		foresee(h)
		memo.Of[announced](env.Run).Do(func() {
			var users, groups []string
			for ref := range env.All {
				switch ref.TypeName() {
				case "user.present": // A user's own group has the user's name and id.
					users, groups = append(users, keys(ref, "uid")...), append(groups, keys(ref, "uid")...)
				case "group.present":
					groups = append(groups, keys(ref, "gid")...)
				}
			}
			accounts.Expect(h, users, groups)
		})
	}
}

func keys(ref *states.Ref, idArgument string) []string {
	if id, given := ref.Args.At(idArgument).(int); given {
		return []string{ref.Name, strconv.Itoa(id)}
	}
	return []string{ref.Name}
}
