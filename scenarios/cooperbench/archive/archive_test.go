package archive_test

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ahub/scenarios/cooperbench/archive"
)

func pack(t *testing.T, headers ...tar.Header) *bytes.Buffer {
	t.Helper()
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, header := range headers {
		if err := w.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		if header.Size < 100 {
			_, _ = w.Write(bytes.Repeat([]byte("x"), int(header.Size)))
		}
	}
	_ = w.Close()
	return &packed
}

func TestWhatIsNoPlainFileInsideIsRefusedByName(t *testing.T) {
	for why, header := range map[string]tar.Header{
		`"../out" escapes`:       {Name: "../out", Size: 1},
		`"a/../../out" escapes`:  {Name: "a/../../out", Size: 1},
		`"/out" escapes`:         {Name: "/out", Size: 1},
		`"up" is a link`:         {Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."},
		`"same" is a link`:       {Name: "same", Typeflag: tar.TypeLink, Linkname: "ok"},
		`"pipe" is neither`:      {Name: "pipe", Typeflag: tar.TypeFifo},
		`"a/.GIT/config" is git`: {Name: "a/.GIT/config", Size: 1},
		`"big" is past`:          {Name: "big", Size: archive.MaxFileBytes + 1},
		`ok: file exists`:        {Name: "./ok", Size: 1},
	} {
		dir := filepath.Join(t.TempDir(), "fixture")
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		if _, err := archive.Extract(pack(t, tar.Header{Name: "ok", Size: 1}, header), dir); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %s", err, why)
		}
		if beside, _ := os.ReadDir(filepath.Dir(dir)); len(beside) != 1 {
			t.Errorf("%s: %v was written beside the fixture", why, beside)
		}
	}
}

func TestTheContentIsTheFilesAndNotThePacking(t *testing.T) {
	sum := func(headers ...tar.Header) archive.Content {
		content, err := archive.Extract(pack(t, headers...), t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	plain := sum(tar.Header{Name: "a", Size: 1, Mode: 0o644}, tar.Header{Name: "d/b", Size: 2, Mode: 0o644})
	if repacked := sum(tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "./d/b", Size: 2, Mode: 0o664, Uid: 7}, tar.Header{Name: "./a", Size: 1}); repacked != plain || plain.Files != 2 {
		t.Errorf("%v became %v", plain, repacked)
	}
	if sum(tar.Header{Name: "a", Size: 1, Mode: 0o755}, tar.Header{Name: "d/b", Size: 2}) == plain || sum(tar.Header{Name: "a", Size: 1}, tar.Header{Name: "d/b", Size: 3}) == plain {
		t.Error("another mode or content has the same hash")
	}
}

func FuzzOnlyPlainFilesAreUnpackedAndOnlyInside(f *testing.F) {
	f.Add("d/b", "", byte(tar.TypeReg))
	f.Add("up", "..", byte(tar.TypeSymlink))
	f.Fuzz(func(t *testing.T, name, link string, kind byte) {
		header := tar.Header{Name: name, Linkname: link, Typeflag: kind}
		if tar.NewWriter(io.Discard).WriteHeader(&header) != nil {
			return
		}
		outer := t.TempDir()
		dir := filepath.Join(outer, "fixture")
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		content, refusal := archive.Extract(pack(t, header, tar.Header{Name: "up/file", Size: 1}), dir)
		files := 0
		_ = filepath.WalkDir(outer, func(path string, entry fs.DirEntry, _ error) error {
			if path != outer && !strings.HasPrefix(path+"/", dir+"/") || !entry.IsDir() && !entry.Type().IsRegular() || entry.Name() == ".git" {
				t.Errorf("it made %s", path)
			}
			if !entry.IsDir() {
				files++
			}
			return nil
		})
		if refusal == nil && files != content.Files {
			t.Errorf("it counts %d of %d files", content.Files, files)
		}
	})
}
