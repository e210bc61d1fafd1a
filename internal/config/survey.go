package config

import (
	"os"
	"slices"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Verdict says what Natron makes of one setting as a user wrote it.
type Verdict struct {
	SaltKey // Its Treatment is empty for a key of the user's own.
	Pos     diag.Pos
}

// Survey is a Salt set-up, less the settings that Natron would refuse.
type Survey struct {
	Master   *Master // Nil if the folder has no files of the role.
	Minion   *Minion
	Verdicts []Verdict
}

// TakeSurvey judges each setting of the master's and the minion's files in dir.
func TakeSurvey(dir string) (*Survey, error) {
	survey := &Survey{}
	for _, r := range []Role{masterRole, minionRole} {
		path, _ := mainFile(r, dir)
		if !slices.ContainsFunc([]string{path, path + ".d"}, func(name string) bool { _, err := os.Stat(name); return err == nil }) {
			continue
		}
		s, err := read(r, dir, nil)
		if err != nil {
			return nil, err
		}
		for _, e := range slices.Clone(s.given.Entries()) {
			verdict := r.judge(e)
			if survey.Verdicts = append(survey.Verdicts, verdict); verdict.Treatment == Refused {
				s.given.Delete(e.Key)
			}
		}
		if r == masterRole {
			survey.Master, err = newMaster(s)
		} else {
			s.given.Set("minion_id_caching", false) // A survey writes nothing.
			survey.Minion, err = newMinion(s)
		}
		if err != nil {
			return nil, err
		}
	}
	return survey, nil
}

func (r Role) judge(e value.Entry) Verdict {
	alone := &value.Map{}
	alone.Put(e)
	taken, problems := r.check(alone)
	var target any = &Minion{}
	if r == masterRole {
		target = &Master{}
	}
	_, mistyped := args.BindKnown(target, nil, taken)
	key, _ := r.lookup(value.Str(e.Key))
	if key.Name = value.Str(e.Key); len(problems)+len(mistyped) == 0 && key.Treatment == Refused {
		key.Treatment, key.Reason = Inert, "It leaves off a feature that Natron does not have."
	} else if len(problems)+len(mistyped) > 0 && key.Treatment != Refused {
		key.Treatment, key.Reason = Refused, append(problems, mistyped...)[0].Message
	}
	return Verdict{key, e.Origin.Pos()}
}
