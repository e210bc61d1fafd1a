// Generate writes the embedded comments and docs/reference, in the module whose folder it is given.
package main

import (
	"log"
	"os"
	"path/filepath"
	"reflect"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate MODULE_FOLDER")
	}
	files, err := generate(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// structs holds the structs to document by the names that users know.
type structs map[string]reflect.Type

func structsOf(functions call.Table) structs {
	all := structs{}
	for name, f := range functions {
		all[name] = f.Type
	}
	return all
}

// generate returns the text of each generated file, by its path in the module.
func generate(module string) (map[string]string, error) {
	functions, onMaster, types := structsOf(catalog.Functions()), structsOf(master.Runners()), structs{}
	for name, t := range builtin.Types() {
		types[name] = t.Struct
	}
	others := structs{"common": reflect.TypeFor[states.Common](), "master": reflect.TypeFor[config.Master](), "minion": reflect.TypeFor[config.Minion]()}
	comments, err := extract(module, functions, onMaster, types, others)
	if err != nil {
		return nil, err
	}
	return map[string]string{
		"internal/reference/comments.tsv": table(comments),
		"docs/reference/functions.md":     listing(comments, "Functions", "`natron call sys.doc NAME` shows the same text.", functions),
		"docs/reference/runners.md":       listing(comments, "Runners", "These run on the master. `natron run -d NAME` shows the same text.", onMaster),
		"docs/reference/states.md": listing(comments, "State types", "`natron call sys.state_doc NAME` shows the same text.\n\n"+
			"Besides its own arguments, `names` and the requisites, every state takes these.\n"+arguments("Argument", comments.Describe("", others["common"])), types),
		"docs/reference/master.md": settings("master", comments.Describe("", others["master"])),
		"docs/reference/minion.md": settings("minion", comments.Describe("", others["minion"])),
	}, nil
}
