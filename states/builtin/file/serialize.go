package file

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/render/serialize"
	"github.com/natron-cm/natron/internal/text/edit"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Serialize makes sure that a file holds data in a format such as YAML or JSON.
type Serialize struct {
	Name          string      `arg:"name,required"`  // The file's absolute path.
	Dataset       value.Value `arg:"dataset"`        // The data.
	DatasetPillar string      `arg:"dataset_pillar"` // The pillar key that holds the data.
	Owner
	Mode          *args.Mode `arg:"mode"`                                  // Octal permissions.
	Backup        Suffix     `arg:"backup"`                                // With minion, replaced files are kept in the cache folder.
	Makedirs      bool       `arg:"makedirs"`                              // Create missing parent folders.
	ShowChanges   bool       `arg:"show_changes|show_diff" default:"true"` // If False, no diff is shown.
	Create        bool       `arg:"create" default:"true"`                 // If False, a missing file is left missing.
	MergeIfExists bool       `arg:"merge_if_exists"`                       // Merge the data into what the file holds.
	Encoding
	Serializer       string     `arg:"serializer|formatter"` // The format; yaml if unset.
	SerializerOpts   *value.Map `arg:"serializer_opts"`      // Options for writing it.
	DeserializerOpts *value.Map `arg:"deserializer_opts"`    // Options for reading it, with merge_if_exists.
	Vetting
}

// Plan implements states.State.
func (s Serialize) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	p := placement{secrets: env.Secrets, owner: s.Owner, makedirs: s.Makedirs, showChanges: s.ShowChanges, vetting: s.Vetting}
	if p.target, err = targetNamed(ctx, env.Host, s.Name); err != nil {
		return plan, err
	}
	if !s.Create && !p.found {
		return unchanged("File " + s.Name + " is not present and is not set for creation")
	}
	if p.attributes, err = s.Attributes(ctx, env.Host, s.Mode); err != nil {
		return plan, err
	}
	p.parents = searchable(p.attributes, nil)
	warnings := p.keepBackups(env, s.Backup)
	u, err := s.update(ctx, env, &p)
	plan = u.plan(s.Name)
	plan.Warnings = warnings
	return plan, err
}

func (s *Serialize) format() string { return strings.ToLower(cmp.Or(s.Serializer, "yaml")) }

func (s *Serialize) dataset(ctx context.Context, env states.Env) (data value.Value, err error) {
	data = s.Dataset
	switch {
	case s.DatasetPillar != "" && value.Truthy(data):
		err = errors.New("Only one of 'dataset' and 'dataset_pillar' is permitted")
	case s.DatasetPillar != "":
		data, err = fromPillar(ctx, env, ":", s.DatasetPillar)
	case data == nil:
		err = errors.New("Neither 'dataset' nor 'dataset_pillar' was defined")
	}
	return data, err
}

func (s *Serialize) update(ctx context.Context, env states.Env, p *placement) (update, error) {
	data, err := s.dataset(ctx, env)
	if err = errors.Join(err, p.refuseUnlessReplaceable()); err != nil {
		return update{}, err
	}
	if s.MergeIfExists && p.found {
		var same bool
		if data, same, err = s.merged(env.Host, p.path, data); same || err != nil {
			return p.keepContent(), err
		}
	}
	content, err := s.content(data)
	if err != nil {
		return update{}, err
	}
	return p.put(ctx, env.Host, content)
}

func (s *Serialize) content(data value.Value) (files.Content, error) {
	text, err := serialize.Dump(s.format(), data, s.options())
	if err != nil {
		return files.Content{}, err
	}
	if s.format() != "msgpack" {
		text = strings.ReplaceAll(text+"\n", "\n", edit.Newline())
	}
	return s.encode(text)
}

// Preview implements states.Previewer.
func (s Serialize) Preview(ctx context.Context, env states.Env) ([]states.Written, error) {
	data, err := s.dataset(ctx, env)
	if _, unknown := value.StandsIn(data); unknown || err != nil {
		return nil, err
	}
	content, err := s.content(data)
	if err != nil {
		return nil, err
	}
	all, err := written(ctx, s.Name, content, fileMode(s.Mode))
	all[0].Partial = s.MergeIfExists
	return all, err
}

func (s *Serialize) options() *value.Map {
	options := value.NewMap(4)
	switch s.format() {
	case "yaml":
		options = value.MapOf("default_flow_style", false)
		if s.Encoding.Encoding != "" {
			options.Set("allow_unicode", true)
		}
	case "json":
		options = value.MapOf("indent", 2, "separators", value.Tuple{",", ": "}, "sort_keys", true, "ensure_ascii", false)
	}
	options.Update(s.SerializerOpts)
	return options
}

func (s *Serialize) merged(h host.Reader, path string, data value.Value) (_ value.Value, same bool, err error) {
	stored, err := files.Read(h, path)
	text := string(stored)
	if err == nil && s.format() != "msgpack" {
		text, err = textfile.Clean(path, stored)
	}
	if err != nil || strings.TrimSpace(text) == "" {
		return data, false, err
	}
	existing, err := serialize.Load(s.format(), text, s.DeserializerOpts)
	if err != nil {
		return nil, false, fmt.Errorf("Failed to deserialize existing data in %s: %w", path, err)
	}
	if existing == nil {
		return data, false, nil
	}
	have, haveMapping := existing.(*value.Map)
	want, wantMapping := data.(*value.Map)
	if !haveMapping || !wantMapping {
		return nil, false, errors.New("merge_if_exists needs a mapping, both in the file and as the dataset")
	}
	merged := have.Copy()
	err = value.Merge(merged, want, value.MergeOptions{})
	return merged, value.Equal(merged, have), err
}

// Decode makes sure that a file holds data that is given in base64.
type Decode struct {
	Name           string `arg:"name,required"`                  // The file's absolute path.
	EncodedData    string `arg:"encoded_data"`                   // The encoded data.
	ContentsPillar string `arg:"contents_pillar"`                // The pillar key that holds it.
	EncodingType   string `arg:"encoding_type" choices:"base64"` // The encoding.
	Checksum       string `arg:"checksum" default:"md5"`         // The type of the hashes that are reported.
}

// Plan implements states.State.
func (s Decode) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	content, err := s.content(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	t, err := targetNamed(ctx, env.Host, s.Name)
	if err = errors.Join(err, t.refuseUnlessReplaceable()); err != nil {
		return states.Plan{}, err
	}
	want, err := source.HashOf(ctx, s.Checksum, content)
	if err != nil {
		return states.Plan{}, err
	}
	var have source.Hash
	var a files.Attributes
	if t.found {
		if have, err = source.HashOf(ctx, s.Checksum, t.content(env.Host)); err != nil || have == want {
			return states.Plan{Comment: "File is in the correct state."}, err
		}
	} else {
		a = privateIfSecret(env.Secrets, []byte(s.EncodedData), a)
	}
	parents, err := parentsOf(env.Host, t.path, false, files.Attributes{})
	plan := Doing(value.MapOf("old", value.OrNone(have.Digest), "new", want.Digest), "File was updated.", "File is set to be updated.",
		parents, files.Put(t.path, content, a))
	if !t.found {
		return plan.WithoutPreview(), err
	}
	return plan, err
}

func (s *Decode) content(ctx context.Context, env states.Env) (files.Content, error) {
	if (s.EncodedData == "") == (s.ContentsPillar == "") {
		return files.Content{}, errors.New("Specify one of 'encoded_data' and 'contents_pillar'")
	}
	if s.ContentsPillar != "" {
		v, err := fromPillar(ctx, env, ":", s.ContentsPillar)
		if err != nil {
			return files.Content{}, err
		}
		s.EncodedData = textOf(v)
	}
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(s.EncodedData), ""))
	return files.Bytes(data), err
}
