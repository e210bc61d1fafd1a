// Package file holds the file.* state types.
package file

import (
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[Absent]("file.absent"),
		states.Define[Accumulated]("file.accumulated"),
		states.Define[Append]("file.append"),
		states.Define[Blockreplace]("file.blockreplace"),
		states.Define[Cached]("file.cached"),
		states.Define[Comment]("file.comment"),
		states.Define[Copy]("file.copy"),
		states.Define[Decode]("file.decode"),
		states.Define[Directory]("file.directory"),
		states.Define[Exists]("file.exists"),
		states.Define[Hardlink]("file.hardlink"),
		states.Define[Keyvalue]("file.keyvalue"),
		states.Define[Line]("file.line"),
		states.Define[Managed]("file.managed"),
		states.Define[Missing]("file.missing"),
		states.Define[Mknod]("file.mknod", "Linux", "FreeBSD"),
		states.Define[NotCached]("file.not_cached"),
		states.Define[Patch]("file.patch"),
		states.Define[Prepend]("file.prepend"),
		states.Define[Pruned]("file.pruned"),
		states.Define[Recurse]("file.recurse"),
		states.Define[Rename]("file.rename"),
		states.Define[Replace]("file.replace"),
		states.Define[RetentionSchedule]("file.retention_schedule"),
		states.Define[Serialize]("file.serialize"),
		states.Define[Symlink]("file.symlink"),
		states.Define[Tidied]("file.tidied"),
		states.Define[Touch]("file.touch"),
		states.Define[Uncomment]("file.uncomment"),
	}
}

// Doing is the plan of one step that makes the changes in order.
func Doing(described *value.Map, comment, pending string, changes ...files.Change) states.Plan {
	plan := states.Plan{Comment: comment, Pending: pending}
	change := files.Sequence(changes...)
	plan.Add(described, change.Apply).Foresee = change.Foresee
	return plan
}

func unchanged(comment string) (states.Plan, error) { return states.Plan{Comment: comment}, nil }
