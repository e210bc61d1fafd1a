package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/reference"
)

// extract reads the comments on the given structs and on their arguments.
func extract(module string, groups ...structs) (reference.Comments, error) {
	wanted := map[string]reflect.Type{} // To the type that declares it.
	for _, group := range groups {
		for _, t := range group {
			wanted[reference.TypeKey(t)] = t
			for _, p := range reference.Params(t) {
				wanted[reference.FieldKey(p)] = p.Owner
			}
		}
	}
	all, read := reference.Comments{}, map[string]bool{}
	for _, t := range wanted {
		if folder := reference.Folder(t); !read[folder] {
			read[folder] = true
			if err := readPackage(all, module, folder); err != nil {
				return nil, err
			}
		}
	}
	maps.DeleteFunc(all, func(key, text string) bool { return wanted[key] == nil || text == "" })
	return all, nil
}

func readPackage(into reference.Comments, module, folder string) error {
	paths, err := filepath.Glob(filepath.Join(module, folder, "*.go"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				for _, spec := range group.Specs {
					readType(into, folder, group, spec.(*ast.TypeSpec))
				}
			}
		}
	}
	return nil
}

func readType(into reference.Comments, folder string, group *ast.GenDecl, spec *ast.TypeSpec) {
	key := folder + "." + spec.Name.Name
	into[key] = strings.TrimSpace(cmp.Or(spec.Doc, spec.Comment, group.Doc).Text())
	if body, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range body.Fields.List {
			for _, name := range field.Names {
				into[key+"."+name.Name] = strings.TrimSpace(cmp.Or(field.Comment, field.Doc).Text())
			}
		}
	}
}

// table gives the comments in the form that package reference embeds.
func table(comments reference.Comments) string {
	var out strings.Builder
	for _, key := range slices.Sorted(maps.Keys(comments)) {
		fmt.Fprintf(&out, "%s\t%q\n", key, comments[key])
	}
	return out.String()
}
