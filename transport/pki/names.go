package pki

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

const mappingFile = "custom_trusted_oid_mapping.yaml"

// Names gives short names to OIDs, besides those that Puppet has registered.
type Names map[string]string

var registered = sync.OnceValue(func() Names {
	const puppet = "1.3.6.1.4.1.34380.1."
	names := Names{puppet + "3.1": "pp_authorization", puppet + "3.13": "pp_auth_role"}
	for i, name := range strings.Fields(`uuid instance_id image_name preshared_key cost_center product project
		application service employee created_by environment role software_version department cluster provisioner
		region datacenter zone network securitypolicy cloudplatform apptier hostname owner`) {
		names[puppet+"1."+strconv.Itoa(i+1)] = "pp_" + name
	}
	return names
})

// Name returns an OID's short name, or the OID if it has none.
func (n Names) Name(oid string) string {
	if name, ok := registered()[oid]; ok {
		return name
	}
	if name, ok := n[oid]; ok {
		return name
	}
	return oid
}

// OID resolves a short name or a dotted OID.
func (n Names) OID(name string) (string, error) {
	all := maps.Clone(registered())
	maps.Copy(all, n)
	for oid, known := range all {
		if known == name {
			return oid, nil
		}
	}
	if _, err := parseOID(name); err == nil {
		return name, nil
	}
	help := diag.DidYouMean(name, maps.Values(all))
	if help == "" {
		help = "use one of Puppet's pp_* names, a dotted OID, or a name from " + mappingFile
	}
	return "", diag.Errorf(diag.Pos{}, "%q names no OID", name).WithHelp(help)
}

// LoadNames reads the OID mapping in a configuration folder, if there is one.
func LoadNames(dir string) (Names, error) {
	sections, err := readSections(filepath.Join(dir, mappingFile), "oid_mapping")
	if err != nil {
		return nil, err
	}
	names := Names{}
	var problems diag.List
	for _, entry := range sections["oid_mapping"].Entries() {
		if err := names.define(entry); err != nil {
			problems.Add(entry.Origin.Pos(), err)
		}
	}
	return names, problems.Err()
}

func (n Names) define(entry value.Entry) error {
	oid := value.Str(entry.Key)
	if _, err := parseOID(oid); err != nil {
		return err
	}
	definition, _ := entry.Value.(*value.Map)
	name := definition.Text("shortname")
	if name == "" {
		return fmt.Errorf("%s has no shortname", oid)
	}
	if taken := n.Name(oid); taken != oid {
		return fmt.Errorf("%s is already named %s", oid, taken)
	}
	if other, err := n.OID(name); err == nil {
		return fmt.Errorf("%s already stands for %s", name, other)
	}
	n[oid] = name
	return nil
}

// readSections reads a YAML file that maps each of some known names to a mapping.
// A missing file is an empty one.
func readSections(path string, known ...string) (map[string]*value.Map, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]*value.Map{}, nil
	} else if err != nil {
		return nil, err
	}
	file := &diag.File{Name: path, Path: path}
	if file.Text, err = textfile.Clean(path, data); err != nil {
		return nil, err
	}
	document, err := saltyaml.Load(file.Text, file)
	if err != nil {
		return nil, err
	}
	wanted := strings.Join(known, " or ")
	top, ok := document.(*value.Map)
	if !ok && document != nil {
		return nil, diag.Errorf(file.Locate(1, 1), "expected a mapping with %s", wanted)
	}
	sections := map[string]*value.Map{}
	for _, name := range known {
		sections[name] = nil
	}
	for _, entry := range top.Entries() {
		name := value.Str(entry.Key)
		if _, ok := sections[name]; !ok {
			return nil, diag.Errorf(entry.Origin.Pos(), "expected %s, not %q", wanted, name)
		}
		if sections[name], ok = entry.Value.(*value.Map); !ok && entry.Value != nil {
			return nil, diag.Errorf(entry.Origin.Pos(), "%s must be a mapping", name)
		}
	}
	return sections, nil
}
