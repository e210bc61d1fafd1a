//go:build linux

package wide

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/natron-cm/natron/bench/report"
)

// member gives the name and text of one of many small files.
func member(i int) (name, text string) {
	return fmt.Sprintf("d%d/e%d/f%d.conf", i/2500, i/50, i), strings.Repeat(fmt.Sprintln("setting", i), 60)
}

// writeMembers waits until the files are as old as those of a tree in use: a master reads very new ones at each job.
func (h *host) writeMembers(folder string, count int) {
	for i := range count {
		name, text := member(i)
		h.Write(filepath.Join(folder, name), text)
	}
	time.Sleep(time.Duration(h.Size(2100, 0)) * time.Millisecond)
}

func (h *host) holdsMembers(folder string, count int) func() error {
	return func() (err error) {
		for i := 0; i < count && err == nil; i++ {
			name, text := member(i)
			err = h.holds(filepath.Join(folder, name), text)()
		}
		return err
	}
}

func measureTree(h *host) error {
	h.state("one", "one", "file.managed: [source: 'salt://edited', makedirs: True]")
	h.writeMembers("srv/many", h.count(5000))
	return h.eachWay(func() {
		edit := func() (time.Duration, error) {
			word := h.Word()
			h.Write("srv/edited", word)
			return h.apply("one", 1, true, h.holds("one", word))()
		}
		h.timeOnce("one state in 5,000 files, first job", edit)
		h.time("nothing to change", h.apply("one", 1, false))
		h.time("one edit", edit)
		if h.master != nil {
			peak, err := h.master.Peak()
			h.Record(h.name+": the master's peak memory", report.Bytes, peak, err)
		}
	})
}

func measureFolder(h *host) error {
	count := h.count(1000)
	h.state("recurse", "many", "file.recurse: [source: 'salt://many', clean: True, file_mode: 644]")
	h.state("directory", "many", "file.directory: [dir_mode: 750, file_mode: 640, recurse: [mode]]")
	h.state("copy", "copy", "file.copy: [source: {{ grains.bench_root }}/many]")
	h.writeMembers("srv/many", count)
	return h.eachWay(func() {
		if h.twice("`file.recurse` of 1,000 files", "recurse", h.holdsMembers("many", count)); h.master != nil {
			return
		}
		h.twice("`file.directory` with `recurse`", "directory", func() error {
			last, _ := member(count - 1)
			info, err := os.Stat(h.out("many/" + last))
			if err != nil {
				return err
			}
			return is[os.FileMode](0o640)(info.Mode())
		})
		h.timeOnce("`file.copy`", h.apply("copy", 1, true, h.holdsMembers("copy", count)))
	})
}

func measureArchive(h *host) (err error) {
	var tarred, zipped bytes.Buffer
	count, compressed := h.count(1000), gzip.NewWriter(&tarred)
	tarball, zipFile := tar.NewWriter(compressed), zip.NewWriter(&zipped)
	for i := range count {
		name, text := member(i)
		w, createErr := zipFile.Create("app/" + name)
		if err := errors.Join(createErr, tarball.WriteHeader(&tar.Header{Name: "app/" + name, Mode: 0o644, Size: int64(len(text))})); err != nil {
			return err
		}
		if _, err := io.WriteString(io.MultiWriter(w, tarball), text); err != nil {
			return err
		}
	}
	if err := errors.Join(tarball.Close(), compressed.Close(), zipFile.Close()); err != nil {
		return err
	}
	h.Write("srv/app.tar.gz", tarred.String())
	h.Write("srv/app.zip", zipped.String())
	for i, format := range []string{"tar.gz", "zip"} {
		sls := fmt.Sprint("extract", i)
		h.state(sls, sls, "archive.extracted: [source: 'salt://app."+format+"']")
		h.twice("1,000 files of a "+format, sls, h.holdsMembers(sls+"/app", count))
	}
	return nil
}

func measureEdits(h *host) error {
	text := repeat(h.count(20_000), "key§ = value number § of this file\n")
	const line = "key7 = value number 7 of this file\n"
	swapped := func(with string) string { return strings.Replace(text, line, with, 1) }
	for i, edit := range []struct{ row, state, want string }{
		{"`file.replace` of one line in 20,000", "file.replace: [pattern: '^key7 = .*', repl: key7 = new]", swapped("key7 = new\n")},
		{"`file.replace` of every line", "file.replace: [pattern: number, repl: nr]", strings.ReplaceAll(text, "number", "nr")},
		{"`file.line`", "file.line: [content: new, after: '^key7 ', mode: ensure]", swapped(line + "new\n")},
		{"`file.append`", "file.append: [text: new]", text + "new\n"},
	} {
		sls := fmt.Sprint("edit", i)
		h.Write("local/out/"+sls, text)
		h.state(sls, sls, edit.state)
		h.twice(edit.row, sls, h.holds(sls, edit.want))
	}
	return nil
}
