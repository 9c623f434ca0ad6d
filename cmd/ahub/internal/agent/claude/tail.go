package claude

import (
	"bufio"
	"io"
)

// tailBytes is how far back a transcript is read when ahub first hears of it.
const tailBytes = 4 << 20

// tail reads a file that grows, each line once.
type tail struct {
	path    string
	offset  int64 // where the next line starts
	missing bool  // at the last read
}

// eachLine visits the complete lines that are new.
func (t *tail) eachLine(visit func(line []byte)) {
	file, size, err := openRegular(t.path)
	if t.missing = err != nil; t.missing {
		return
	}
	defer file.Close()
	if size < t.offset { // it was rewritten
		t.offset = max(0, size-tailBytes)
	}
	if size == t.offset {
		return
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(file, t.offset, size-t.offset), 32<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		t.offset += int64(len(line))
		visit(line)
	}
}
