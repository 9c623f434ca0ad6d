package claude

import (
	"errors"
	"os"

	"ahub/cmd/ahub/internal/transcript"
)

// tailBytes is how far back a transcript is read when ahub first hears of it.
const tailBytes = 4 << 20

// tail follows the end of a file.
type tail struct {
	transcript.Tail
	missing bool // at the last read
}

func tailAt(path string, offset int64) tail {
	return tail{Tail: transcript.Tail{Path: path, Offset: offset}}
}

// nearEnd may start within a row, which then fails to parse.
func nearEnd(path string) tail {
	info, err := os.Stat(path)
	if err != nil {
		return tailAt(path, 0)
	}
	return tailAt(path, max(0, info.Size()-tailBytes))
}

// eachLine visits the complete lines that are new.
func (t *tail) eachLine(visit func(line []byte)) {
	err := t.EachLine(visit)
	if errors.Is(err, transcript.ErrRewritten) {
		*t = nearEnd(t.Path)
		err = t.EachLine(visit)
	}
	t.missing = err != nil
}
