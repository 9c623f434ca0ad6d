// Package archive unpacks a task's base from a tar that nobody has vouched for.
package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ahub/scenarios/cooperbench/digest"
)

// The limits are several times the dataset's largest repository.
const (
	MaxEntries   = 200_000
	MaxFileBytes = 256 << 20
	MaxBytes     = 4 << 30
)

// Content describes the files of an archive. Unlike the archive's own bytes, it does not depend on the program that packed them.
type Content struct {
	Sum   digest.Sum // of each file's name, executable bit and bytes
	Files int
}

// Extract unpacks regular files into the empty directory dir, and refuses anything else.
func Extract(archive io.Reader, dir string) (Content, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Content{}, err
	}
	defer root.Close()
	lines := map[string]string{}
	reader := tar.NewReader(archive)
	for entries, size := 0, int64(0); ; entries++ {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return describe(lines), nil
		} else if err != nil {
			return Content{}, fmt.Errorf("it is no plain tar archive: %w", err)
		}
		if size += header.Size; entries == MaxEntries || header.Size > MaxFileBytes || size > MaxBytes {
			return Content{}, fmt.Errorf("%q is past the limit of %d entries, %d bytes a file or %d in all", header.Name, MaxEntries, MaxFileBytes, MaxBytes)
		}
		if why := objection(header); why != "" {
			return Content{}, fmt.Errorf("its entry %q %s", header.Name, why)
		}
		if header.Typeflag == tar.TypeReg {
			name := path.Clean(header.Name)
			if lines[name], err = unpack(root, name, header, reader); err != nil {
				return Content{}, err
			}
		}
	}
}

func objection(header *tar.Header) string {
	isGit := func(part string) bool { return strings.EqualFold(part, ".git") }
	switch {
	case header.Typeflag == tar.TypeXGlobalHeader: // git archive's note of the commit
		return ""
	case !filepath.IsLocal(header.Name):
		return "escapes the fixture"
	case slices.ContainsFunc(strings.Split(header.Name, "/"), isGit):
		return "is git's own data, which could run commands or hold later commits"
	case header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeLink:
		return "is a link"
	case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir:
		return "is neither a file nor a directory"
	default:
		return ""
	}
}

func unpack(root *os.Root, name string, header *tar.Header, content io.Reader) (line string, err error) {
	data, err := io.ReadAll(content)
	if err != nil {
		return "", fmt.Errorf("its entry %q is cut off: %w", name, err)
	}
	mode := os.FileMode(0o644)
	if header.Mode&0o100 != 0 {
		mode = 0o755
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return "", err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return fmt.Sprintf("%q %o %s\n", name, mode, digest.Of(data)), errors.Join(err, file.Close())
}

func describe(lines map[string]string) Content {
	return Content{Sum: digest.Of([]byte(strings.Join(slices.Sorted(maps.Values(lines)), ""))), Files: len(lines)}
}
