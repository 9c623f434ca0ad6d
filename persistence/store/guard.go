package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"ahub/protocol/record"
)

const (
	formatFile = "FORMAT"
	markFile   = "COMMITTED"
)

// checkFormat reads a file beside Badger's, since even opening a database changes it.
func checkFormat(dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the engine then goes by the meta record
	} else if err != nil {
		return err
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return damaged(fmt.Errorf("%s holds no number", formatFile))
	}
	return record.CheckFormat(format)
}

func damaged(cause error) error {
	return fmt.Errorf("it is damaged, and its files are kept: %w\nPut a backup in its place with `ahub restore`, or move it away to start empty", cause)
}

// openWhole opens the database, and refuses one that lacks a commit which it once had. Badger takes
// a damaged entry of its log for a torn write, and silently cuts the log off there.
func (s *Store) openWhole(dir string) (err error) {
	logs := map[string][]byte{} // only a crash leaves any
	names, _ := fs.Glob(os.DirFS(dir), "*.mem")
	for _, name := range names {
		if logs[name], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if s.db, err = openBadger(dir); err != nil {
		if _, ofSystem := errors.AsType[syscall.Errno](err); ofSystem || strings.Contains(err.Error(), "directory lock") {
			return err
		}
		return damaged(errors.New(strings.SplitN(err.Error(), "\n", 2)[0]))
	}
	if s.mark, err = openMark(dir); err == nil && s.mark.get() > s.db.MaxVersion() {
		err = damaged(fmt.Errorf("its last %d commits cannot be read (to go on without them, delete %s there)", s.mark.get()-s.db.MaxVersion(), markFile))
		for name, log := range logs {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name+".damaged"), log, 0o600))
		}
		s.mark.close()
	}
	if _, missing := os.Stat(filepath.Join(dir, formatFile)); err == nil && missing != nil {
		err = renameio.WriteFile(filepath.Join(dir, formatFile), fmt.Appendln(nil, record.Format), 0o600)
	}
	if err != nil {
		_ = s.db.Close()
	}
	return err
}

// mark is the version of the newest commit, in a mapped file. It is never synced, so it costs
// no call, and after a power loss it is at worst too old.
type mark struct{ mapped []byte }

func openMark(dir string) (*mark, error) {
	const size = 8
	file, err := os.OpenFile(filepath.Join(dir, markFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.ReadAt(make([]byte, size), 0); err != nil {
		// Written and not just extended, so that the disk has room for it.
		if _, err := file.WriteAt(make([]byte, size), 0); err != nil {
			return nil, err
		}
	}
	mapped, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	return &mark{mapped}, os.NewSyscallError("mmap", err)
}

func (m *mark) get() uint64 { return binary.LittleEndian.Uint64(m.mapped) }

func (m *mark) set(version uint64) { binary.LittleEndian.PutUint64(m.mapped, version) }

func (m *mark) close() { _ = syscall.Munmap(m.mapped) }
