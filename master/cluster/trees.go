package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/version"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/fileserver"
	"github.com/natron-cm/natron/transport/wire"
)

// Jobs get the leader's files and pillar, and its operators.yaml is the one in force. This file finds
// out whether the other masters have the same, so that an edit on one of them is never passed over unnoticed.

// maxMarks keeps a message within the broker's limit. In a larger tree, the file that differs goes unnamed.
const maxMarks = 100_000

// question asks for digests, or, with Root set, about the files of that one.
type question struct {
	Root  string   `cbor:"1,keyasint,omitempty"`
	Marks []uint64 `cbor:"2,keyasint,omitempty"`
}

type answer struct {
	Release  string                       `cbor:"1,keyasint"`
	Digests  map[string][sha256.Size]byte `cbor:"2,keyasint,omitempty"` // Of each root that has files.
	Marks    []uint64                     `cbor:"3,keyasint,omitempty"`
	Stranger string                       `cbor:"4,keyasint,omitempty"` // A file that is not among the question's marks.
	Problem  string                       `cbor:"5,keyasint,omitempty"`
}

type survey map[string][]fileserver.Marked

func (m *Member) survey(ctx context.Context) (survey, error) {
	taken, err := m.surveyor.Take(ctx)
	if err != nil {
		return nil, err
	}
	rules, err := os.ReadFile(m.cfg.InDir(access.RulesFile))
	s := survey{}
	if err == nil {
		s["configuration"] = []fileserver.Marked{{Name: access.RulesFile, Mark: sha256.Sum256(rules)}}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, root := range taken {
		if len(root.Files) > 0 {
			s[root.Name] = root.Files
		}
	}
	return s, nil
}

func (s survey) digests() map[string][sha256.Size]byte {
	digests := map[string][sha256.Size]byte{}
	for root, files := range s {
		hash := sha256.New()
		for _, f := range files {
			hash.Write(f.Mark[:])
		}
		digests[root] = [sha256.Size]byte(hash.Sum(nil))
	}
	return digests
}

func short(f fileserver.Marked) uint64 { return binary.BigEndian.Uint64(f.Mark[:]) }

func (s survey) marks(root string) (marks []uint64) {
	for _, f := range s[root][:min(len(s[root]), maxMarks)] {
		marks = append(marks, short(f))
	}
	return marks
}

// stranger names the first file that another master does not have as it is here.
func (s survey) stranger(root string, theirs []uint64) string {
	slices.Sort(theirs)
	for _, f := range s[root] {
		if _, found := slices.BinarySearch(theirs, short(f)); !found && len(theirs) < maxMarks {
			return f.Name
		}
	}
	return ""
}

// answer is a follower's part.
func (m *Member) answer(ctx context.Context, encoded []byte) []byte {
	a := answer{Release: version.Number()}
	q, err := wire.Unmarshal[question](encoded)
	var s survey
	if err == nil {
		s, err = m.survey(ctx)
	}
	if err != nil {
		a.Problem = err.Error()
	} else if q.Root == "" {
		a.Digests = s.digests()
	} else {
		a.Marks, a.Stranger = s.marks(q.Root), s.stranger(q.Root, q.Marks)
	}
	data, _ := wire.Marshal(a) // Texts and numbers always encode.
	return data
}

func (t *Term) ask(ctx context.Context, q question) map[string]answer {
	encoded, _ := wire.Marshal(q) // Texts and numbers always encode.
	answers := map[string]answer{}
	for name, data := range t.followers.Query(ctx, encoded) {
		a, err := wire.Unmarshal[answer](data)
		if err != nil {
			a.Problem = err.Error()
		}
		answers[name] = a
	}
	return answers
}

// comparison is how a follower stands to the leader.
type comparison struct {
	release    string
	difference string // Empty if there is none.
}

// compare has an entry for each follower that is up.
func (t *Term) compare(ctx context.Context) (map[string]comparison, error) {
	var answers map[string]answer
	var asking sync.WaitGroup
	asking.Go(func() { answers = t.ask(ctx, question{}) })
	own, err := t.member.survey(ctx)
	if asking.Wait(); err != nil {
		return nil, err
	}
	ours, compared := own.digests(), map[string]comparison{}
	for name, a := range answers {
		c := comparison{a.Release, a.Problem}
		for _, root := range slices.Concat(slices.Sorted(maps.Keys(ours)), slices.Sorted(maps.Keys(a.Digests))) {
			if c.difference == "" && ours[root] != a.Digests[root] {
				detail := t.ask(ctx, question{root, own.marks(root)})[name]
				c.difference = fmt.Sprintf("%s differs in %s", cmp.Or(detail.Stranger, own.stranger(root, detail.Marks), "a file"), root)
			}
		}
		compared[name] = c
	}
	return compared, ctx.Err()
}

// CheckTrees fails if the masters that are up are to have the same roots, and do not.
func (t *Term) CheckTrees(ctx context.Context) error {
	if !t.Shared() || t.member.cfg.ClusterTrees != "same" {
		return nil
	}
	compared, err := t.compare(ctx)
	for _, name := range slices.Sorted(maps.Keys(compared)) {
		difference := compared[name].difference
		if difference == "" {
			continue
		} else if access.Of(ctx).IsLimited() {
			difference = "a file differs"
		}
		return fmt.Errorf("the masters %s and %s do not have the same files: %s. Copy the change to every master, or set cluster_trees: leader",
			t.member.Name, name, difference)
	}
	return err
}
